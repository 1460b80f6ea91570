#pragma once

#include <vector>

#include "core/buffer.h"
#include "core/string_view.h"

namespace tammar::internal {

/// Holds the bytes of long strings, which never move until the heap is destroyed.
class StringHeap {
 public:
  /// The longest string that a column can hold.
  static constexpr size_t kMaxStringBytes = (size_t{1} << 31) - 2;

  /// Throws a resources error past kMaxStringBytes.
  char* Allocate(size_t bytes) {
    if (bytes > left_) AddBlock(bytes);
    left_ -= bytes;
    used_ += bytes;
    char* const allocated = next_;
    next_ += bytes;
    return allocated;
  }

  StringView Copy(std::string_view text) {
    if (text.size() <= StringView::kInlineSize) return StringView(text);
    char* copy = Allocate(text.size());
    std::memcpy(copy, text.data(), text.size());
    return {copy, text.size()};
  }

  /// Copies the bytes of the long ones among `strings` into this heap, and points them there.
  void Adopt(StringView* strings, size_t count);

  size_t bytes() const { return used_; }

 private:
  void AddBlock(size_t at_least);

  std::vector<Buffer> blocks_;
  char* next_ = nullptr;
  size_t left_ = 0;
  size_t used_ = 0;
};

}  // namespace tammar::internal

#include "core/string_heap.h"

#include <algorithm>

#include "core/error.h"

namespace tammar::internal {

void StringHeap::Adopt(StringView* strings, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    if (!strings[i].is_inline()) strings[i] = Copy(strings[i].view());
  }
}

void StringHeap::AddBlock(size_t at_least) {
  constexpr size_t kSmallestBlock = 1 << 10;
  constexpr size_t kLargestBlock = 256 << 10;
  if (at_least > kMaxStringBytes) {
    Fail(Fault::kResources, "a string of ", at_least, " bytes is past the limit of 2 GiB");
  }
  left_ = std::max(at_least, std::clamp(used_ / 2, kSmallestBlock, kLargestBlock));
  next_ = blocks_.emplace_back(left_).as<char>();
}

}  // namespace tammar::internal

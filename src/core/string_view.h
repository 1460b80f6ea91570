#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace tammar::internal {

/// Reads a T from memory of any alignment.
template <class T>
T Load(const void* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

/// A string in 16 bytes, laid out as in Umbra, DuckDB and Velox. Most comparisons are settled by
/// the first 8 bytes, without following a pointer.
///
///   bytes           0-3      4-7             8-15
///   up to 12 bytes  length   the text, padded with zeros
///   longer          length   first 4 bytes   pointer to the whole text
///
/// It owns nothing. `StringView{}` is the empty string.
class StringView {
 public:
  static constexpr size_t kInlineSize = 12;

  StringView() = default;
  explicit StringView(std::string_view text) : StringView(text.data(), text.size()) {}
  StringView(const char* data, size_t size) : head_(size), tail_(0) {
    // Overlapping loads and shifts copy a short string without reading past its end.
    if (size >= 4) {
      head_ |= uint64_t{Load<uint32_t>(data)} << 32;
      if (size > kInlineSize) {
        tail_ = std::bit_cast<uint64_t>(data);
      } else if (size >= 8) {
        tail_ = Load<uint64_t>(data + size - 8) >> (8 * (kInlineSize - size));
      } else {
        tail_ = uint64_t{Load<uint32_t>(data + size - 4)} >> (8 * (8 - size));
      }
    } else {
      for (size_t i = 0; i < size; ++i) {
        head_ |= uint64_t{static_cast<uint8_t>(data[i])} << (32 + 8 * i);
      }
    }
  }

  size_t size() const { return static_cast<uint32_t>(head_); }
  bool is_inline() const { return size() <= kInlineSize; }
  /// Points into this object when the string is inline.
  const char* data() const& {
    return is_inline() ? reinterpret_cast<const char*>(this) + 4
                       : std::bit_cast<const char*>(tail_);
  }
  std::string_view view() const& { return {data(), size()}; }
  const char* data() const&& = delete;
  std::string_view view() const&& = delete;

  /// The length and the first 4 bytes.
  uint64_t head() const { return head_; }
  /// Bytes 4 to 11 of an inline string, else the pointer.
  uint64_t tail() const { return tail_; }

  friend bool operator==(const StringView& a, const StringView& b) {
    if (a.head_ != b.head_) return false;
    return a.tail_ == b.tail_ || (!a.is_inline() && std::memcmp(a.data(), b.data(), a.size()) == 0);
  }
  /// Orders by unsigned bytes.
  friend std::strong_ordering operator<=>(const StringView& a, const StringView& b) {
    const uint32_t a_prefix = __builtin_bswap32(a.head_ >> 32);
    const uint32_t b_prefix = __builtin_bswap32(b.head_ >> 32);
    if (a_prefix != b_prefix) return a_prefix <=> b_prefix;
    const uint64_t a_next = a.after_prefix();
    const uint64_t b_next = b.after_prefix();
    return a_next != b_next ? a_next <=> b_next : a.view() <=> b.view();
  }

 private:
  // Bytes 4 to 11, as a number that orders as they do.
  uint64_t after_prefix() const { return __builtin_bswap64(Load<uint64_t>(data() + 4)); }

  uint64_t head_;
  uint64_t tail_;
};

static_assert(sizeof(StringView) == 16 && std::endian::native == std::endian::little);

/// Prefetches the text of strings[position(i)] for each i below `count`, if `strings` is too large
/// for the cache. Without this, a loop over them would miss the cache twice for each string: once
/// for the view, and once for its text.
template <class Position>
void PrefetchStrings(std::span<const StringView> strings, size_t count, Position position) {
  constexpr size_t kCachedStrings = size_t{1} << 14;
  constexpr size_t kLookAhead = 32;
  if (strings.size() <= kCachedStrings) return;
  for (size_t i = 0; i < count; ++i) {
    __builtin_prefetch(&strings[position(std::min(i + kLookAhead, count - 1))]);
    const std::string_view text = strings[position(i)].view();
    __builtin_prefetch(text.data());
    __builtin_prefetch(text.data() + text.size());
    // Without this, GCC removes the loop as having no effect.
    asm volatile("");
  }
}

}  // namespace tammar::internal

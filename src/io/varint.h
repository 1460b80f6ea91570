// Variable-length integers (LEB128), as Parquet, Snappy, Thrift and Protocol Buffers store them.
#pragma once

#include <arrow/util/bit_util.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace tammar::internal {

/// Parses the number at the start of the `size` bytes at `data`. Returns how many bytes it has, or
/// 0 if it is cut short or does not fit T.
template <class T>
size_t ParseVarint(const uint8_t* data, size_t size, T& number) {
  const size_t limit = std::min<size_t>(size, arrow::bit_util::kMaxLEB128ByteLenFor<T>);
  return arrow::bit_util::ParseLeadingLEB128(data, static_cast<int32_t>(limit), &number);
}

/// Removes the number at the start of `bytes` and returns it. Returns nothing if it is malformed.
inline std::optional<uint64_t> TakeVarint(std::string_view& bytes) {
  uint64_t number = 0;
  const size_t size =
      ParseVarint(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size(), number);
  bytes.remove_prefix(size);
  return size > 0 ? std::optional(number) : std::nullopt;
}

/// Undoes the zigzag encoding, which keeps the sign in the lowest bit. The result is in two's
/// complement.
inline uint64_t FromZigzag(uint64_t code) { return (code >> 1) ^ -(code & 1); }

}  // namespace tammar::internal

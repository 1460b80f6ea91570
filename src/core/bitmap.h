// The engine keeps a byte for each flag, where Arrow and Parquet keep a bit, lowest first.
#pragma once

#include <cstdint>
#include <cstring>

namespace tammar::internal {

/// Sets `out[i]` to bit `first + i` of `bits`, for each i below `count`. It reads and writes
/// nothing past those.
inline void UnpackBits(const uint8_t* bits, size_t first, size_t count, uint8_t* out) {
  const auto bit_at = [=](size_t i) { return (bits[(first + i) / 8] >> (first + i) % 8) & 1; };
  size_t i = 0;
  for (; i < count && (first + i) % 8 != 0; ++i) out[i] = bit_at(i);
  for (; i + 8 <= count; i += 8) {
    // Each of eight bytes gets a copy of the bits, and keeps its own one. Adding 127 carries that
    // one to the top of the byte.
    constexpr uint64_t kOnes = 0x0101010101010101;
    const uint64_t own = (bits[(first + i) / 8] * kOnes) & 0x8040201008040201;
    const uint64_t flags = ((own + 127 * kOnes) >> 7) & kOnes;
    std::memcpy(out + i, &flags, sizeof flags);
  }
  for (; i < count; ++i) out[i] = bit_at(i);
}

}  // namespace tammar::internal

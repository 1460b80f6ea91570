// What the decoders of Parquet pages have in common.
#pragma once

#include <cstdint>
#include <memory>

#include "core/buffer.h"
#include "core/error.h"

namespace tammar::internal::pq {

/// Part of some memory from the BufferPool, so Buffer::kPadding bytes past its end may be read.
struct Bytes {
  std::shared_ptr<const void> owner;
  const uint8_t* data = nullptr;
  size_t size = 0;

  static Bytes Of(std::shared_ptr<const Buffer> buffer, size_t size) {
    const auto* data = buffer->as<uint8_t>();
    return {std::move(buffer), data, size};
  }

  /// Removes the first `count` bytes and returns them. Throws a data error if there are fewer.
  Bytes Take(size_t count) {
    if (count > size) Fail(Fault::kData, "a page ends too early");
    size -= count;
    return {owner, std::exchange(data, data + count), count};
  }

  /// Removes a number that is written in groups of 7 bits, and returns it.
  uint64_t TakeVarint() {
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && size > 0; shift += 7) {
      --size;
      number |= uint64_t{*data & 0x7FU} << shift;
      if (*data++ < 0x80) return number;
    }
    Fail(Fault::kData, "a number in a page has no end");
  }
};

/// Ascending positions: `first` plus each of `offsets`, or without them `size` in a row. The sums
/// are modular, so `first` may stand for a negative number.
struct Picks {
  size_t first = 0;
  const uint32_t* offsets = nullptr;
  size_t size = 0;

  size_t operator[](size_t i) const { return first + (offsets != nullptr ? offsets[i] : i); }
  size_t back() const { return (*this)[size - 1]; }
};

}  // namespace tammar::internal::pq

// The input of the page decoders: a range of bytes, and the positions of the values to decode.
#pragma once

#include <cstdint>
#include <memory>

#include "core/buffer.h"
#include "core/error.h"
#include "io/varint.h"

namespace tammar::internal::pq {

/// A range within memory from the BufferPool. Decoders may read Buffer::kPadding bytes past its
/// end.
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
    Bytes taken{owner, data, count};
    data += count;
    size -= count;
    return taken;
  }

  /// Removes a varint and returns it. Throws a data error if it is malformed.
  uint64_t TakeVarint() {
    uint64_t number = 0;
    const size_t length = ParseVarint(data, size, number);
    if (length == 0) Fail(Fault::kData, "a number in a page has no end");
    data += length;
    size -= length;
    return number;
  }
};

/// The ascending positions of the rows or values to decode. Position i is `first + offsets[i]`, or
/// `first + i` if `offsets` is null. The sums wrap around, so `first` may stand for a negative
/// number.
struct Selection {
  size_t first = 0;
  const uint32_t* offsets = nullptr;
  size_t size = 0;

  size_t operator[](size_t i) const { return first + (offsets != nullptr ? offsets[i] : i); }
  size_t back() const { return (*this)[size - 1]; }
};

}  // namespace tammar::internal::pq

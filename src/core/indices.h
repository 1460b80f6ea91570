#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "core/buffer.h"

namespace tammar::internal {

/// A list of row numbers: a filter's selection, dictionary codes or a join's matches. Its creator
/// fills it and then shares it as an IndicesPtr, after which it is immutable.
class Indices {
 public:
  /// The numbers are uninitialised, and padded like a Buffer.
  static std::shared_ptr<Indices> Make(size_t size) { return std::make_shared<Indices>(size); }
  static std::shared_ptr<Indices> Copy(std::span<const uint32_t> rows);
  /// Returns first, first + 1, and so on.
  static std::shared_ptr<Indices> Sequence(size_t first, size_t size);
  /// Returns the positions at which `mask` holds 1. Each of its bytes must be 0 or 1.
  static std::shared_ptr<Indices> FromMask(const uint8_t* mask, size_t size);

  explicit Indices(size_t size) : buffer_(size * sizeof(uint32_t)), size_(size) {}

  size_t size() const { return size_; }
  const uint32_t* data() const { return buffer_.as<uint32_t>(); }
  uint32_t* data() { return buffer_.as<uint32_t>(); }
  uint32_t operator[](size_t i) const { return data()[i]; }
  const uint32_t* begin() const { return data(); }
  const uint32_t* end() const { return data() + size_; }
  uint32_t* begin() { return data(); }
  uint32_t* end() { return data() + size_; }
  void Truncate(size_t size) { size_ = size; }

  /// Returns the indices at `rows`: result[i] = (*this)[rows[i]].
  std::shared_ptr<Indices> Take(std::span<const uint32_t> rows) const;

 private:
  Buffer buffer_;
  size_t size_;
};

using IndicesPtr = std::shared_ptr<const Indices>;

/// Writes the positions at which `mask`, of bytes 0 and 1, holds 1, and returns their count.
/// `out` needs room for `size` positions.
size_t MaskToRows(const uint8_t* mask, size_t size, uint32_t* out);

}  // namespace tammar::internal

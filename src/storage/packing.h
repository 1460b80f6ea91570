// The building blocks of packed rows: varints, bit-packed integers and LZ4 blocks. They are chosen
// to encode and decode at about the speed of a copy.
#pragma once

#include <span>
#include <string_view>

#include "storage/stream.h"

namespace tammar::internal::storage {

/// Appends values to a growing packet.
class Packer {
 public:
  size_t size() const { return size_; }

  void PutNumber(uint64_t number);
  /// Appends the bytes without their length.
  void PutRaw(const void* bytes, size_t size);
  /// Appends the bytes with their length, compressed with LZ4 if that makes them smaller.
  void PutCompressed(std::string_view bytes);
  /// Appends the values without their count, bit-packed as offsets from their minimum. Their deltas
  /// are packed instead if those need fewer bits. T is uint8_t, int32_t, uint32_t or int64_t.
  template <class T>
  void PutIntegers(std::span<const T> values);

  /// Appends `size` bytes for the caller to fill. The pointer is valid until the next call.
  char* Extend(size_t size);

  /// Returns the packet, and leaves the packer empty.
  Packet Finish();

 private:
  Buffer bytes_;
  size_t size_ = 0;
  Buffer scratch_;
};

/// Reads what a Packer wrote, in the same order. Throws a data error for malformed bytes.
class Unpacker {
 public:
  /// `bytes` must outlive it.
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  bool is_at_end() const { return rest_.empty(); }
  static void Require(bool is_well_formed);

  uint64_t TakeNumber();
  std::string_view TakeRaw(size_t size);
  Buffer TakeCompressed();
  template <class T>
  void TakeIntegers(std::span<T> values);

 private:
  std::string_view rest_;
};

}  // namespace tammar::internal::storage

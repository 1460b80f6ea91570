#pragma once

#include "io/parquet/bytes.h"

namespace tammar::internal::pq {

/// Decodes Parquet's RLE/bit-packing hybrid, which holds dictionary codes, levels and booleans.
/// Unlike Arrow's decoder, it extracts selected values without unpacking the others. Throws a data
/// error if the runs are damaged, or end before a value that is asked for.
class HybridDecoder {
 public:
  HybridDecoder() = default;
  HybridDecoder(Bytes runs, unsigned bit_width);
  /// Decodes PLAIN booleans, which are packed bits without a run's header.
  static HybridDecoder OfBits(const Bytes& bits);

  /// The positions must follow those of the previous call. `out` must be padded like a Buffer.
  void Read(const Selection& selection, uint32_t* out);
  /// Sets bit i of `bits` if the value at `first + i` equals `value`, for each i below `count`, and
  /// clears the rest of their `count / 64 + 2` words. Positions must ascend as for Read.
  void MarkEqual(size_t first, size_t count, uint32_t value, uint64_t* bits);
  /// Whether the first `count` values are one run of `value`. Call it before Read.
  bool StartsWithRun(uint32_t value, size_t count);

 private:
  void SeekRun(size_t position);
  void ReadRange(size_t first, size_t count, uint32_t* out);
  void ReadSparse(const Selection& selection, uint32_t* out);

  Bytes rest_;
  unsigned width_ = 0;
  size_t run_first_ = 0;
  size_t run_end_ = 0;
  const uint8_t* packed_ = nullptr;  // Null in a run of `repeated_`.
  uint32_t repeated_ = 0;
};

}  // namespace tammar::internal::pq

#include "runtime/output.h"

#include "core/hash.h"

namespace tammar::internal {

uint64_t Checksum(const Batch& batch) {
  Buffer scratch;
  auto* hashes = scratch.Scratch<uint64_t>(batch.rows);
  HashRows(batch.columns, batch.rows, hashes);
  uint64_t sum = 0;
  // Rehashed, since a plain sum would be the same if two rows swapped their last column.
  for (size_t row = 0; row < batch.rows; ++row) sum += HashValue(static_cast<int64_t>(hashes[row]));
  return sum;
}

}  // namespace tammar::internal

#include "runtime/output.h"

#include "core/hash.h"

namespace tammar::internal {

void Output::Spill(SpillFile& file) {
  const auto* encoded = std::get_if<EncodedBatch>(&rows);
  rows = encoded != nullptr ? file.Write(*encoded) : file.Write(std::get<Batch>(rows));
}

Batch Output::TakeBatch(const SpillFile& file) {
  if (const auto* spilled = std::get_if<SpilledBatch>(&rows)) return file.Read(*spilled);
  if (const auto* encoded = std::get_if<EncodedBatch>(&rows)) return DecodeBatch(*encoded);
  return std::get<Batch>(std::move(rows));
}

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

#include "ops/join/spill_partitions.h"

#include "ops/aggregate/partitioned_spill.h"

namespace tammar::internal {

void SpilledRows::Write(const std::shared_ptr<SpillFile>& file, const Batch& batch) {
  batches_.emplace_back(file, file->Write(batch));
  rows_ += batch.rows;
}

void SpilledRows::Add(const SpilledRows& other) {
  batches_.insert(batches_.end(), other.batches_.begin(), other.batches_.end());
  rows_ += other.rows_;
}

void SpillPartitions::Add(const Batch& batch, std::span<const Column> keys) {
  constexpr size_t kBufferBytes = 128 << 10;
  const std::vector<IndicesPtr> groups = SplitByKeys(keys, batch.rows, kCount, level_, run_);
  for (size_t partition = 0; partition < kCount; ++partition) {
    if (groups[partition]->size() == 0) continue;
    std::optional<BatchBuilder>& buffer = buffers_[partition];
    if (!buffer) buffer.emplace(batch.schema);
    buffer->Append(batch, *groups[partition]);
    if (buffer->rows() >= run_.settings.batch_rows || buffer->bytes() >= kBufferBytes) {
      Write(partition);
    }
  }
}

void SpillPartitions::Write(size_t partition) {
  std::optional<BatchBuilder>& buffer = buffers_[partition];
  if (buffer) written_[partition].Write(file_, buffer->Finish());
  buffer.reset();
}

void SpillPartitions::Flush() {
  for (size_t partition = 0; partition < kCount; ++partition) Write(partition);
}

SpilledRows SpillPartitions::All() const {
  SpilledRows all;
  for (const SpilledRows& partition : written_) all.Add(partition);
  return all;
}

}  // namespace tammar::internal

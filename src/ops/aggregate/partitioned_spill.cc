#include "ops/aggregate/partitioned_spill.h"

#include "core/hash.h"

namespace tammar::internal {

std::vector<IndicesPtr> SplitByKeys(std::span<const Column> keys, size_t rows, uint32_t count,
                                    uint32_t level, const RunContext& run) {
  Buffer scratch;
  auto* hashes = scratch.Scratch<uint64_t>(rows);
  HashRows(keys, rows, hashes, run.settings.collide_hashes);
  Indices parts(rows);
  for (size_t i = 0; i < rows; ++i) parts.data()[i] = PartitionOf(hashes[i], count, level);
  return GroupRowsByPart(parts, count);
}

void PartitionedSpill::Write(const Batch& batch, std::span<const Column> keys) {
  if (!file_) file_ = run_.NewSpillFile();
  written_.resize(kFanOut, {level_ + 1});
  const std::vector<IndicesPtr> rows = SplitByKeys(keys, batch.rows, kFanOut, level_ + 1, run_);
  for (size_t part = 0; part < kFanOut; ++part) {
    if (rows[part]->size() == 0) continue;
    written_[part].batches.push_back(file_->Write(batch.Select(rows[part])));
  }
}

bool PartitionedSpill::OpenNext() {
  for (Partition& partition : std::exchange(written_, {})) {
    if (!partition.batches.empty()) waiting_.push_back(std::move(partition));
  }
  if (waiting_.empty()) return false;
  level_ = waiting_.back().level;
  unread_ = std::move(waiting_.back().batches);
  waiting_.pop_back();
  return true;
}

Batch PartitionedSpill::Read() {
  Batch batch = file_->Read(unread_.front());
  unread_.pop_front();
  return batch;
}

}  // namespace tammar::internal

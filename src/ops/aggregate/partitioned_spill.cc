#include "ops/aggregate/partitioned_spill.h"

#include "core/hash.h"

namespace tammar::internal {

void PartitionedSpill::Write(const Batch& batch, std::span<const Column> keys) {
  if (!file_) file_ = run_.NewSpillFile();
  // Level 0 is the split between channels.
  written_.resize(kFanOut, {level_ + 1});
  std::vector<uint64_t> hashes(batch.rows);
  HashRows(keys, batch.rows, hashes.data(), run_.settings.collide_hashes);
  std::vector<uint32_t> parts(batch.rows);
  for (size_t i = 0; i < batch.rows; ++i) parts[i] = PartitionOf(hashes[i], kFanOut, level_ + 1);
  const std::vector<IndicesPtr> rows = GroupRowsByPart(parts, kFanOut);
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

#include "ops/spill/spill_partitions.h"

#include "core/hash.h"

namespace tammar::internal {

std::vector<IndicesPtr> SplitByKeys(std::span<const Column> keys, size_t rows, uint32_t count,
                                    uint32_t level, const RunContext& run) {
  Buffer scratch;
  auto* hashes = scratch.Scratch<uint64_t>(rows);
  HashRows(keys, rows, hashes, run.settings.collide_hashes);
  Indices partitions(rows);
  for (size_t i = 0; i < rows; ++i) partitions.data()[i] = PartitionOf(hashes[i], count, level);
  return GroupRowsByPartition(partitions, count);
}

void SpillPartitions::Add(const Batch& batch, std::span<const Column> keys) {
  constexpr size_t kBufferBytes = 128 << 10;
  constexpr size_t kRowsWorthAWrite = 1024;
  const std::vector<IndicesPtr> groups = SplitByKeys(keys, batch.rows, kCount, level_, run_);
  for (size_t number = 0; number < kCount; ++number) {
    const IndicesPtr& rows = groups[number];
    SpillableRows& partition = partitions_[number];
    if (rows->size() >= kRowsWorthAWrite) {
      partition.Write(batch.Select(rows), file_);
    } else if (rows->size() > 0) {
      partition.Append(batch, *rows);
      const bool is_full =
          partition.open_rows() >= run_.settings.batch_rows || partition.bytes() >= kBufferBytes;
      if (is_full) partition.Spill(file_);
    }
  }
}

void SpillPartitions::Flush() {
  for (SpillableRows& partition : partitions_) partition.Spill(file_);
}

SpillableRows SpillPartitions::All() const {
  SpillableRows all;
  for (const SpillableRows& partition : partitions_) all.Extend(partition);
  return all;
}

}  // namespace tammar::internal

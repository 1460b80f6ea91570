#pragma once

#include "graph/context.h"
#include "graph/spillable_rows.h"

namespace tammar::internal {

/// The rows of each of `count` parts, by the hash of `keys`. Each `level` splits in a way that is
/// independent of the other levels, of the split between channels, and of a hash table's slots.
std::vector<IndicesPtr> SplitByKeys(std::span<const Column> keys, size_t rows, uint32_t count,
                                    uint32_t level, const RunContext& run);

/// Rows on disk, split by the hash of their keys. A partition keeps its rows' order. One thread
/// writes; after Flush any number may read.
class SpillPartitions {
 public:
  static constexpr uint32_t kCount = 32;
  /// Rows that were split so often are evidently not helped by it.
  static constexpr uint32_t kLastLevel = 5;

  /// Each `level` splits in another way.
  explicit SpillPartitions(RunContext& run, uint32_t level = 0)
      : run_(run), level_(level), file_(run.NewSpillFile()) {}

  /// Without keys, all rows go to one partition.
  void Add(const Batch& batch, std::span<const Column> keys);
  void Flush();

  const SpillableRows& partition(size_t number) const { return partitions_[number]; }
  SpillableRows Take(size_t number) { return std::exchange(partitions_[number], {}); }
  SpillableRows All() const;

 private:
  RunContext& run_;
  uint32_t level_;
  SpillFilePtr file_;
  std::vector<SpillableRows> partitions_{kCount};
};

}  // namespace tammar::internal

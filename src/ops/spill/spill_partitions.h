// Hash partitioning to disk, by which joins, aggregates and keyed operators spill.
//
// An operator that is refused memory writes its rows to 32 partitions, by the hash of their keys.
// Equal keys land in one partition, so the operator can then work through the partitions one at a
// time, in *rounds*. A partition that is still too large is split again, one *level* deeper:
//
//   input --+-- partition 0 ........................... fits in memory
//           +-- partition 1 --+-- partition 1.0 ....... fits in memory
//           |                 +-- partition 1.1 ...
//           +-- ...
//
// Splitting cannot help if one key has too many rows, and each operator has its own way out of
// that: see JoinRounds and LargeGroup.
#pragma once

#include "graph/context.h"
#include "graph/spillable_rows.h"

namespace tammar::internal {

/// Returns the rows of each of `count` partitions, by the hash of `keys`. Each `level` splits in a
/// way that is independent of the other levels, of the split between channels, and of a hash
/// table's slots.
std::vector<IndicesPtr> SplitByKeys(std::span<const Column> keys, size_t rows, uint32_t count,
                                    uint32_t level, const RunContext& run);

/// Rows on disk, split by the hash of their keys. A partition keeps its rows' order. One thread
/// writes; after Flush any number may read.
class SpillPartitions {
 public:
  static constexpr uint32_t kCount = 32;
  /// The deepest level. Rows that are still too many after so many splits will not get fewer.
  static constexpr uint32_t kLastLevel = 5;

  /// Each `level` splits by another hash. `run` must outlive it.
  explicit SpillPartitions(RunContext& run, uint32_t level = 0)
      : run_(run), level_(level), file_(run.NewSpillFile()) {}

  /// Without keys, all rows go to one partition.
  void Add(const Batch& batch, std::span<const Column> keys);
  /// Writes the rows that are still buffered. It must come before any reading.
  void Flush();

  const SpillableRows& partition(size_t number) const { return partitions_[number]; }
  SpillableRows Take(size_t number) { return std::exchange(partitions_[number], {}); }
  /// Returns the rows of all partitions, without reading them.
  SpillableRows All() const;

 private:
  RunContext& run_;
  uint32_t level_;
  SpillFilePtr file_;
  std::vector<SpillableRows> partitions_{kCount};
};

}  // namespace tammar::internal

#pragma once

#include <deque>

#include "graph/context.h"

namespace tammar::internal {

/// The rows of each of `count` parts, by the hash of `keys`. Each `level` splits in a way that is
/// independent of the other levels, of the split between channels, and of a hash table's slots.
std::vector<IndicesPtr> SplitByKeys(std::span<const Column> keys, size_t rows, uint32_t count,
                                    uint32_t level, const RunContext& run);

/// Batches on disk, split by the hash of their keys and read back a partition at a time. While one
/// is being read, more may be written: that splits it further. Not thread-safe.
class PartitionedSpill {
 public:
  /// The rows that are worth splitting at a time.
  static constexpr size_t kWriteRows = size_t{1} << 16;

  explicit PartitionedSpill(RunContext& run) : run_(run) {}

  /// False once splitting has been tried so often that it evidently does not help.
  bool can_split() const { return level_ < kMaxLevel; }
  void Write(const Batch& batch, std::span<const Column> keys);
  /// Whether anything was written since the current partition was opened.
  bool has_written() const { return !written_.empty(); }

  /// Opens another partition, if there is one.
  bool OpenNext();
  bool has_unread() const { return !unread_.empty(); }
  /// The open partition's next batch, in the order of writing.
  Batch Read();

 private:
  static constexpr uint32_t kFanOut = 32;
  static constexpr uint32_t kMaxLevel = 5;

  struct Partition {
    uint32_t level;
    std::deque<SpilledBatch> batches;
  };

  RunContext& run_;
  std::unique_ptr<SpillFile> file_;
  uint32_t level_ = 0;
  std::deque<SpilledBatch> unread_;
  std::vector<Partition> written_;
  std::vector<Partition> waiting_;
};

}  // namespace tammar::internal

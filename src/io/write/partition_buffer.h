#pragma once

#include <set>

#include "graph/context.h"
#include "graph/spillable_rows.h"

namespace tammar::internal {

/// Holds rows of any number of partitions, and returns them one partition after the other, each in
/// the order of arrival. It is an external sort by partition: when memory runs out it spills a
/// sorted run, and at the end it merges the runs. Not thread-safe.
class PartitionBuffer {
 public:
  /// `context` and `meter` must outlive it.
  PartitionBuffer(SchemaPtr schema, ChannelContext& context, MemoryMeter& meter);

  /// Takes the `rows` of `batch`. `partitions` has an entry for each row of the batch.
  void Add(const Batch& batch, std::span<const uint32_t> rows,
           std::span<const uint32_t> partitions);
  /// Returns false at the end. Nothing can be added after the first call.
  bool Next(uint32_t& partition, Batch& rows);

 private:
  // A run that is sorted by partition. The partition's number is its last column.
  struct Run {
    SpillableRows spilled;
    Batch current;
    size_t offset = 0;
  };

  Batch TakeSorted();
  void Spill();
  void Enqueue(size_t run);

  ChannelContext& context_;
  Reservation memory_;
  BatchBuilder rows_;
  SchemaPtr numbered_;
  std::vector<uint32_t> partitions_;
  SpillFilePtr file_;
  std::vector<Run> runs_;
  /// The next partition of each run that has rows left.
  std::set<std::pair<uint32_t, size_t>> heads_;
};

}  // namespace tammar::internal

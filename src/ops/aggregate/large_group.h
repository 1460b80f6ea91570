// Spilling for a single group that keeps too many rows, as in a median without GROUP BY.
#pragma once

#include "ops/aggregate/grouped_state.h"
#include "ops/aggregate/spilling_call.h"

namespace tammar::internal {

/// One group whose kept rows do not fit in memory, which no partitioning by key can help. The rows
/// of each call that keeps them go to a SpillingCall, and the other calls' states stay in memory.
/// Not thread-safe.
class LargeGroup {
 public:
  /// Returns a LargeGroup for the group that has at least half of the rows kept in `state`, or null
  /// if there is none. `state` was drained from `aggregator`. `options`, `context` and `meter` must
  /// outlive the result.
  static std::unique_ptr<LargeGroup> Find(const AggregateOptions& options,
                                          const Aggregator& aggregator, const Batch& state,
                                          ChannelContext& context, MemoryMeter& meter);

  /// `group` is one row of state, of which only the key and the types are read.
  LargeGroup(const AggregateOptions& options, const Batch& group, ChannelContext& context,
             MemoryMeter& meter);

  /// Takes this group's row out of drained state, if it is there, and returns the other rows.
  Batch Absorb(const Batch& state);
  /// Returns the keys and the aggregates' results, as one row.
  Batch Finish();

 private:
  struct Call {
    size_t number;
    Aggregator::KeptRows columns;
    std::unique_ptr<SpillingCall> rows;
  };

  std::vector<Column> KeysOf(const Batch& state) const;
  void Add(Batch group);

  size_t key_count_;
  std::vector<Column> key_;
  GroupedState rest_;  // The states of the calls that keep no rows. The others' lists stay empty.
  std::vector<Call> calls_;
};

}  // namespace tammar::internal

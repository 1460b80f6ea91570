#pragma once

#include "ops/aggregate/grouped_state.h"
#include "ops/aggregate/spilling_call.h"

namespace tammar::internal {

/// One group that keeps more rows than memory may hold, which no split by key can help.
/// Not thread-safe.
class LargeGroup {
 public:
  /// For the group that has at least half of the rows kept in `state`, if there is one. `state` was
  /// drained from `aggregator`. `options`, `context` and `meter` outlive the result.
  static std::unique_ptr<LargeGroup> Find(const AggregateOptions& options,
                                          const Aggregator& aggregator, const Batch& state,
                                          ChannelContext& context, MemoryMeter& meter);

  /// `group` is one row of state, which tells the key.
  LargeGroup(const AggregateOptions& options, const Batch& group, ChannelContext& context,
             MemoryMeter& meter);

  /// Takes this group's row out of drained state, if it is there, and returns the other rows.
  Batch Absorb(const Batch& state);
  /// The keys and values, as one row.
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
  GroupedState rest_;  // Its lists stay empty.
  std::vector<Call> calls_;
};

}  // namespace tammar::internal

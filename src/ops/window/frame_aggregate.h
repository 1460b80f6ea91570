// Aggregates over window frames whose rows are in memory.
#pragma once

#include "ops/aggregate/aggregator.h"
#include "ops/window/frames.h"

namespace tammar::internal {

/// Computes one aggregate over any frames. Functions of ranks use SlidingRanks, and all others
/// combine states (state_tree.h). Not thread-safe.
class FrameAggregator {
 public:
  /// `run` must outlive it.
  FrameAggregator(const AggregateCall& call, const Schema& input, const RunContext& run);

  /// Returns a value for each frame over the rows of `batch`.
  Column Compute(Batch batch, FrameSegments frames);

 private:
  Column FromRanks(const Column& values, FrameSegments& frames) const;
  Column FromStates(std::span<const Column> inputs, size_t rows, const FrameSegments& frames);
  std::vector<Column> StatesOf(std::span<const Column> inputs, size_t rows,
                               const FrameSegments& frames);

  AggregateCall call_;
  const AggregateFunction& function_;
  const RunContext& run_;
  Aggregator plain_aggregator_;
  // It differs from `plain_aggregator_` only if the call is DISTINCT.
  Aggregator distinct_aggregator_;
  Evaluator evaluator_;
  std::optional<Predicate> filter_;
};

}  // namespace tammar::internal

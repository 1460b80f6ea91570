#pragma once

#include "ops/aggregate/aggregator.h"
#include "ops/window/frames.h"

namespace tammar::internal {

/// Computes one aggregate over any frames. Not thread-safe.
class FrameAggregator {
 public:
  /// `run` must outlive it.
  FrameAggregator(const AggregateCall& call, const Schema& input, const RunContext& run);

  /// A value for each frame of the rows of `batch`.
  Column Compute(Batch batch, FrameParts frames);

 private:
  Column FromRanks(const Column& values, FrameParts& frames) const;
  Column FromStates(std::span<const Column> inputs, size_t rows, const FrameParts& frames);
  std::vector<Column> StatesOf(std::span<const Column> inputs, size_t rows,
                               const FrameParts& frames);

  AggregateCall call_;
  const AggregateFunction& function_;
  const RunContext& run_;
  Aggregator of_all_;
  Aggregator of_distinct_;  // The same, unless the call is DISTINCT.
  Evaluator evaluator_;
  std::optional<Predicate> filter_;
};

}  // namespace tammar::internal

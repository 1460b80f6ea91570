// Aggregates overlapping frames from the states of blocks of rows, blocks of blocks, and so on.
#pragma once

#include "ops/aggregate/aggregator.h"
#include "ops/window/frames.h"

namespace tammar::internal {

/// Each of these gives a state for each frame. `aggregator` is bound to `inputs`, and is empty
/// before and after. States that keep their rows are made from the rows directly.

/// Takes linear time for frames that only move forward, and n log n for any others. Rows are
/// combined in their order.
std::vector<Column> AggregateFrames(Aggregator& aggregator, std::span<const Column> inputs,
                                    size_t rows, const Frames& frames, const RunContext& run);

/// The same for frames of states.
std::vector<Column> MergeFrames(Aggregator& aggregator, std::span<const Column> states,
                                size_t count, const Frames& frames, const RunContext& run);

/// The converse: row i belongs to the frames in reaches[i]. Rows are combined in no set order,
/// unless the states keep them.
std::vector<Column> AggregateReaches(Aggregator& aggregator, std::span<const Column> inputs,
                                     const Frames& reaches, size_t frames, const RunContext& run);

}  // namespace tammar::internal

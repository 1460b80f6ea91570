// Aggregates overlapping frames with a segment tree of states.
//
// Rows are aggregated into blocks of four, those into blocks of blocks, and so on. A frame is a
// head of rows, some whole blocks and a tail of rows, and its whole blocks are a frame of the next
// level:
//
//   rows     0 1 2 3 | 4 5 6 7 | 8 9 10 11 | 12 13 14 15
//   frame        2 3 | block 1 | block 2   | 12 13
//
// Each level is computed for all frames at once, by the ordinary accumulators, so this works for
// every aggregate.
#pragma once

#include "ops/aggregate/aggregator.h"
#include "ops/window/frames.h"

namespace tammar::internal {

/// Returns a state for each frame. `aggregator` is bound to `inputs`, and is empty before and
/// after. States that keep their rows are made from the rows directly.
///
/// It takes linear time for frames that only move forward, and n log n for any others. Rows are
/// combined in their order.
std::vector<Column> AggregateFrames(Aggregator& aggregator, std::span<const Column> inputs,
                                    size_t rows, const Frames& frames, const RunContext& run);

/// The same for frames over `count` states, in place of rows.
std::vector<Column> MergeFrames(Aggregator& aggregator, std::span<const Column> states,
                                size_t count, const Frames& frames, const RunContext& run);

/// The same, but given the other way round: row i belongs to the range of frames in
/// frames_of_row[i]. Rows are combined in no set order, unless the states keep them.
std::vector<Column> AggregateByRow(Aggregator& aggregator, std::span<const Column> inputs,
                                   const Frames& frames_of_row, size_t frames,
                                   const RunContext& run);

}  // namespace tammar::internal

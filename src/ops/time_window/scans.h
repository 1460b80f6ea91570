// Counts, sums and extremes of chained frames, in a few steps a row. Nothing is ever subtracted, so
// a value that has left a frame leaves no trace in it.
#pragma once

#include "ops/time_window/chains.h"

namespace tammar::internal {

enum class ScanKind : uint8_t { kCount, kSum, kMin, kMax };

/// The scans whose columns, in turn, are the state of `call` as its accumulators export it. None if
/// it has no such form. `argument` is the type of its argument, if it has one.
std::vector<ScanKind> ScansOf(const AggregateCall& call, const Type& argument);

/// The state columns of one scan, with a row for each frame. `values` is null for count(*), and
/// `type` is that of the first state column.
std::vector<Column> ScanFrames(ScanKind kind, const Vector* values, const Chains& chains,
                               const Type& type, Buffer& scratch);

}  // namespace tammar::internal

// Counts, sums and extremes of chained frames, in constant time for each row. Nothing is ever
// subtracted, so a value that has left a frame leaves no rounding error or NaN in it.
#pragma once

#include "ops/time_window/chains.h"

namespace tammar::internal {

enum class ScanKind : uint8_t { kCount, kSum, kMin, kMax };

/// Returns the scans whose columns, one after the other, are the state of `call` as its
/// accumulators export it. It is empty if the call has no such form. `argument` is the type of its
/// argument, if it has one.
std::vector<ScanKind> ScansOf(const AggregateCall& call, const Type& argument);

/// Returns the state columns of one scan, with a row for each frame. `values` is null for count(*),
/// and `type` is that of the first state column.
std::vector<Column> ScanFrames(ScanKind kind, const Vector* values, const Chains& chains,
                               const Type& type, Buffer& scratch);

}  // namespace tammar::internal

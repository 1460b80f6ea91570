// Sums and averages of intervals. The results are the bits of an Interval, and one that does not
// fit is a data error.
#pragma once

#include "ops/aggregate/accumulator.h"

namespace tammar::internal {

/// The state is an interval column that only tells, by its nulls, which groups have no rows. It is
/// followed by the totals of months, days and nanoseconds.
AccumulatorPtr MakeIntervalSum();

/// Divides a group's total. A remainder of months counts as 30 days each, and the quotient is
/// truncated to microseconds.
Int128 DivideIntervalSum(std::span<const Column> state, size_t group, int64_t divisor);

/// Returns the interval of this length, in days and whole microseconds.
Int128 IntervalOfLength(Int128 nanos);

}  // namespace tammar::internal

// Totals of intervals. Results are the bits of an Interval; one that does not fit is a data error.
#pragma once

#include "ops/aggregate/accumulator.h"

namespace tammar::internal {

/// The state is an interval column that only marks the groups without rows, and then the totals of
/// months, days and nanoseconds.
AccumulatorPtr MakeIntervalSum();

/// What is left over of a month counts as 30 days. A quotient is cut to microseconds.
Int128 DivideIntervalSum(std::span<const Column> state, size_t group, int64_t divisor);

/// In days and whole microseconds.
Int128 IntervalOfLength(Int128 nanos);

}  // namespace tammar::internal

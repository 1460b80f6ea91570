// Converts lengths of time to ticks, the raw values of a column of dates, times or timestamps.
#pragma once

#include <optional>

#include "expr/expr.h"

namespace tammar::internal {

/// Returns the nanoseconds in one tick of a date, time, timestamp or duration.
int64_t NanosOfTick(const Type& time);

/// Returns `length` in ticks of the type `time`. Returns nullopt unless it is a constant, and the
/// same whole number of ticks wherever it starts, which a month is not.
std::optional<int64_t> FixedTicks(const ExprPtr& length, const Type& time);

/// Returns the longest distance between two values of the type `time` that is less than `length`,
/// which turns `< length` into `<=`. Returns null unless they are integers, dates, times or
/// timestamps.
ExprPtr LargestLengthBelow(const ExprPtr& length, const Type& time);

}  // namespace tammar::internal

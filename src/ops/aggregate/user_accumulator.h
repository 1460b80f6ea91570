// Runs an aggregate function that a user wrote.
#pragma once

#include "ops/aggregate/function.h"

namespace tammar::internal {

/// The definition that serves every call with user code. Its one accumulator comes from
/// MakeUserAccumulator.
const AggregateFunction& UserFunction();

/// Makes an accumulator whose state is one column, which is null for a group without rows. Both
/// arguments must outlive it.
AccumulatorPtr MakeUserAccumulator(const AggregateCode& code, const RunContext& run);

}  // namespace tammar::internal

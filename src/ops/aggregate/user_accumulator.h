// Runs an aggregate function that a user wrote.
#pragma once

#include "ops/aggregate/function.h"

namespace tammar::internal {

/// Stands for every call that has code. Its one accumulator comes from MakeUserAccumulator.
const AggregateFunction& UserFunction();

/// The state is one column, null for a group without rows. Both arguments must outlive it.
AccumulatorPtr MakeUserAccumulator(const AggregateCode& code, const RunContext& run);

}  // namespace tammar::internal

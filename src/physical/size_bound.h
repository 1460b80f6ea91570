// Bounds on sizes that do not rest on guesses of selectivity. The planner uses them to judge what a
// wrong estimate could cost. Only speed depends on them.
#pragma once

#include "plan/estimate.h"

namespace tammar::internal {

/// The rows that `plan` would have if its conditions dropped none. Infinite if nothing limits them,
/// as after user code.
double RowUpperBound(const PlanPtr& plan, Estimator& estimator);

/// The rows of the largest table beneath `plan`.
double ScannedRows(const PlanPtr& plan);

}  // namespace tammar::internal

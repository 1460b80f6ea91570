// How many workers a query is spread over.
#pragma once

#include "plan/plan.h"

namespace tammar::internal {

/// Returns at most `workers`, and at least `least` if there are as many. An exchange costs
/// something for each pair of workers, so a query gets as many as its estimated work pays for. A
/// query with user code, a pattern, vectors or a write gets all, since its bytes say little of its
/// cost.
int UsefulWorkers(const PlanPtr& plan, int least, int workers);

}  // namespace tammar::internal

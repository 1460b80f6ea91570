// Finds a cheap order for the joins of some relations.
#pragma once

#include "plan/estimate.h"
#include "plan/join_graph.h"

namespace tammar::internal {

/// A plan that has all columns that the joins emit, in any order.
PlanPtr SearchJoinOrder(JoinGraph graph, Estimator& estimator);

}  // namespace tammar::internal

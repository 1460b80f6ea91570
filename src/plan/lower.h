#pragma once

#include "graph/graph.h"
#include "plan/plan.h"

namespace tammar::internal {

/// The task graph that computes `plan` and feeds the rows to `sink`. A plan that ends in a sort
/// reaches the sink on one channel, in order.
Graph Lower(const PlanPtr& plan, OperatorSpecPtr sink, const Settings& settings);

}  // namespace tammar::internal

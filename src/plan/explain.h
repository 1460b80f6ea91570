// Prints logical plans, for explain().
#pragma once

#include "plan/plan.h"

namespace tammar::internal {

/// Returns an indented tree with a line for each node, which ends in its estimated rows.
std::string Explain(const PlanPtr& plan);

/// Describes one node on one line, without its inputs.
std::string DescribeNode(const Plan& plan);

}  // namespace tammar::internal

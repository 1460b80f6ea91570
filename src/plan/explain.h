#pragma once

#include "plan/plan.h"

namespace tammar::internal {

/// An indented tree, a node a line, with estimated rows.
std::string Explain(const PlanPtr& plan);

/// One line, without its inputs.
std::string DescribeNode(const Plan& plan);

}  // namespace tammar::internal

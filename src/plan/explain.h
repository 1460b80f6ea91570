#pragma once

#include "plan/plan.h"

namespace tammar::internal {

/// An indented tree, a node a line, with estimated rows.
std::string Explain(const PlanPtr& plan);

}  // namespace tammar::internal

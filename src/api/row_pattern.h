#pragma once

#include "plan/plan.h"
#include "tammar/row_pattern.h"

namespace tammar::internal {

/// Sorts `input` unless it has the order already.
PlanPtr MatchRecognizePlan(const PlanPtr& input, const RowPattern& clauses);

}  // namespace tammar::internal

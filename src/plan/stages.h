// Where a job's plan is cut, so that a second run need not repeat what lies before a cut.
#pragma once

#include <functional>

#include "plan/plan.h"

namespace tammar::internal {

/// Whether the plan is a scan without an order, beneath steps that treat each row by itself. Its
/// work items can then run in separate queries.
bool IsRowWise(const Plan& plan);
/// Of a plan that IsRowWise.
bool RunsUserCode(const Plan& plan);
const ScanNode& ScanOfRowWise(const Plan& plan);
PlanPtr WithItems(const PlanPtr& row_wise, ItemRange items);

/// Calls `keep` for each stage but the last, inputs first, and returns the last. `keep` gives a
/// plan with the same rows, whose unknown types may have become known. The same plan is always cut
/// in the same places.
PlanPtr CutIntoStages(const PlanPtr& plan, const std::function<PlanPtr(const PlanPtr&)>& keep);

}  // namespace tammar::internal

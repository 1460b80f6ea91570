// Cuts the plan of a resumable job into phases. The result of each is stored, so that a job that
// was interrupted need not compute it again.
#pragma once

#include <functional>

#include "plan/plan.h"

namespace tammar::internal {

/// Whether the plan is a scan without an order, beneath steps that treat each row by itself. Its
/// work items can then run in separate queries.
bool IsRowWise(const Plan& plan);
/// For these three, IsRowWise must hold. WithItems restricts the scan to some of its work items.
bool RunsUserCode(const Plan& plan);
const ScanNode& ScanOfRowWise(const Plan& plan);
PlanPtr WithItems(const PlanPtr& row_wise, ItemRange items);

/// Calls `keep` for each phase but the last, inputs first, and returns the last. `keep` stores a
/// phase's rows and returns a plan that reads them, in which unknown types may have become known.
/// The same plan is always cut in the same places.
PlanPtr CutIntoPhases(const PlanPtr& plan, const std::function<PlanPtr(const PlanPtr&)>& keep);

}  // namespace tammar::internal

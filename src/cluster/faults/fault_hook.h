// Lets a test end or freeze a worker at a chosen step. Only the builds that tests run on have it.
#pragma once

#include "cluster/query_scope.h"

namespace tammar::internal {

bool HasFaultHook();

/// Makes this process signal itself at the fault's step of that query. Without the hook it does
/// nothing.
void PlanFault(const PlannedFault& fault, QueryScope& scope);

}  // namespace tammar::internal

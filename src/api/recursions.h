// Runs the recursive CTEs of a plan, before what reads them is planned.
#pragma once

#include "api/execution.h"

namespace tammar::internal {

/// Returns a plan with the same result, which has a scan of stored rows in place of each
/// RecursiveNode. Returns `plan` itself if it has none.
PlanPtr RunRecursions(const PlanPtr& plan, Execution& execution);

}  // namespace tammar::internal

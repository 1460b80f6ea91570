// Runs the recursive CTEs of a plan, before what reads them is planned.
#pragma once

#include "api/execution.h"

namespace tammar::internal {

/// A plan with the same result, which has a scan of stored rows in place of each RecursiveNode. It
/// is `plan` itself if that has none.
PlanPtr RunRecursions(const PlanPtr& plan, Execution& execution);

}  // namespace tammar::internal

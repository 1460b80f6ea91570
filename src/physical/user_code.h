#pragma once

#include "physical/planning.h"

namespace tammar::internal {

/// Plans a UserNode: a user's function or executor.
PhysicalPtr PlanUserCode(const PlanPtr& plan, Planning& planning);

}  // namespace tammar::internal

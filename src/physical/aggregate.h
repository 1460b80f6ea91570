#pragma once

#include "physical/planning.h"

namespace tammar::internal {

/// Plans an AggregateNode. It takes one phase if each group's rows are on one channel already.
/// Otherwise each channel makes partial states, which are merged by key, or in a tree if they are
/// few.
PhysicalPtr PlanAggregate(const PlanPtr& plan, Planning& planning);

}  // namespace tammar::internal

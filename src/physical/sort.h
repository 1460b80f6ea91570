#pragma once

#include "physical/planning.h"

namespace tammar::internal {

/// A large sort on a cluster gives each worker a range of the keys, which is chosen while the query
/// runs. Any other sort ends on one channel.
PhysicalPtr PlanSort(const PlanPtr& plan, Planning& planning);

}  // namespace tammar::internal

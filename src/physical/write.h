#pragma once

#include "physical/planning.h"

namespace tammar::internal {

/// Plans a WriteNode. A single file gets its rows in their order if they have one, and in the order
/// of the source if they come from a plain scan.
PhysicalPtr PlanWrite(const PlanPtr& plan, Planning& planning);

}  // namespace tammar::internal

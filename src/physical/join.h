#pragma once

#include "physical/planning.h"

namespace tammar::internal {

/// Plans a join whose rows come out with `columns`.
///
/// In one process a join has one table. On a cluster each worker has one: of the whole right side,
/// which is broadcast, or of its share of the keys, by which both sides are partitioned. Where the
/// sizes are in doubt, that choice waits until the right side's real size is known.
PhysicalPtr PlanJoin(const PlanPtr& plan, std::vector<std::string> columns, Planning& planning);

}  // namespace tammar::internal

#pragma once

#include "physical/physical_plan.h"

namespace tammar::internal {

/// Cuts a physical plan into actors, at its exchanges and behind the nodes that end one. The last
/// actor ends in `root`, which is no exchange. MarkTasks must follow.
Graph BuildGraph(const PhysicalPtr& root, int shards);

}  // namespace tammar::internal

// Brings a reader's rows back into the order of its work items.
#pragma once

#include "graph/graph.h"

namespace tammar::internal {

/// Adds actors behind `reader`, which stays parallel, and returns the last: one channel that emits
/// the rows in that order. `untyped_code` is as in Edge.
ActorId AddItemOrder(Graph& graph, ActorId reader, const std::string& untyped_code);

}  // namespace tammar::internal

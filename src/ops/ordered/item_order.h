// Brings a reader's rows back into the order of its work items.
#pragma once

#include "expr/expr.h"
#include "graph/graph.h"

namespace tammar::internal {

/// Gives marks to the rows of a channel that reads its work items in their order. The marks' times
/// are the ordinals of `key`, by which the rows ascend, or without a key the numbers of the items.
OperatorSpecPtr MarkByItemSpec(std::optional<SortKey> key);

/// Adds actors after `reader`, which stays parallel, and returns the last of them: one channel that
/// emits the rows in the order of the work items. `untyped_code` is as in Edge.
ActorId AddItemOrder(Graph& graph, ActorId reader, const std::string& untyped_code);

}  // namespace tammar::internal

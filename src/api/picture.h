// Draws a task graph.
#pragma once

#include "graph/graph.h"

namespace tammar::internal {

/// Returns an SVG document with a box for each actor and an arrow for each edge. Rows flow
/// downwards.
std::string DrawGraph(const Graph& graph);

}  // namespace tammar::internal

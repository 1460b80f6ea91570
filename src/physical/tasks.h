#pragma once

#include "graph/graph.h"

namespace tammar::internal {

/// Finds the actors of a planned graph that can run in tasks (see Actor::runs_in_tasks), marks
/// them, and gives each such reader its rules. On entry, an edge `is_paired` if its consumer would
/// be right on any share of the rows, and each actor's `task_rules` are its own.
void MarkTasks(Graph& graph, const Settings& settings);

}  // namespace tammar::internal

#pragma once

#include "graph/graph.h"

namespace tammar::internal {

/// Finds the actors of a planned graph that can run in tasks, and sets their `runs_in_tasks` and
/// `task_rules`.
///
/// On entry, an edge `is_paired` if its consumer could work on any share of the rows, and each
/// actor's `task_rules` describe only its own operators. On return, only edges inside tasks are
/// paired, and the rules describe the whole task.
void MarkTasks(Graph& graph, const Settings& settings);

}  // namespace tammar::internal

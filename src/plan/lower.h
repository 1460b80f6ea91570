#pragma once

#include "graph/graph.h"
#include "plan/plan.h"

namespace tammar::internal {

/// The task graph that computes `plan` in one process and feeds the rows to `sink`. A plan that
/// ends in a sort reaches the sink on one channel, in order.
Graph Lower(const PlanPtr& plan, OperatorSpecPtr sink, const Settings& settings);

/// A graph that lacks a sink, and the edge on which one gets the rows.
struct OpenGraph {
  Graph graph;
  Edge result;
};

/// As Lower, for a cluster of `shards` workers.
OpenGraph LowerForWorkers(const PlanPtr& plan, const Settings& settings, int shards);

}  // namespace tammar::internal

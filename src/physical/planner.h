// Turns an optimized logical plan into a task graph, by way of a physical plan.
#pragma once

#include "graph/graph.h"
#include "plan/plan.h"

namespace tammar::internal {

/// The task graph that computes `plan` in one process and feeds the rows to `sink`. A plan that
/// ends in a sort reaches the sink on one channel, in order.
Graph PlanForProcess(const PlanPtr& plan, OperatorSpecPtr sink, const Settings& settings,
                     size_t memory_limit);

/// A graph that lacks a sink, and the edge on which one channel gets the rows, in order if they
/// have one.
struct OpenGraph {
  Graph graph;
  Edge result;
};

/// Plans for a cluster of `shards` workers. The caller adds the actor that takes the result.
OpenGraph PlanForWorkers(const PlanPtr& plan, const Settings& settings, size_t memory_limit,
                         int shards);

}  // namespace tammar::internal

// Runs a task graph on this process's threads.
#pragma once

#include <functional>

#include "graph/graph.h"
#include "runtime/lineage.h"
#include "tammar/run_stats.h"

namespace tammar::internal {

struct RunOptions {
  Settings settings;
  std::shared_ptr<MemoryBudget> memory;
  /// Called on the caller's thread about 20 times a second, with the work items done and in all.
  /// An exception from it cancels the run and comes out of Run.
  std::function<void(size_t done, size_t total)> poll;
  /// If set, receives the run's lineage.
  Lineage* record = nullptr;
  /// If set, every channel repeats its steps from this lineage of the same graph, and an output
  /// with another checksum is an error.
  const Lineage* replay = nullptr;
  /// For tests: if not 0, the scheduler picks among ready channels at random.
  uint64_t schedule_seed = 0;
};

/// Blocks until every channel has finished, or rethrows the first exception of any of them.
/// Runs are independent: several may go on at once, and user code may start one.
///
/// A failed run returns within half a second. Threads that are still inside user code by then are
/// left to end by themselves, with all that they use.
RunStats Run(Graph graph, RunOptions options);

/// Waits for the threads that failed runs left behind.
void JoinAbandonedThreads();

}  // namespace tammar::internal

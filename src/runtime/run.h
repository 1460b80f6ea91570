// Runs a task graph on this process's threads.
#pragma once

#include <chrono>
#include <functional>

#include "graph/graph.h"
#include "runtime/lineage.h"
#include "runtime/query_monitor.h"
#include "tammar/run_stats.h"

namespace tammar::internal {

struct RunOptions {
  Settings settings;
  std::shared_ptr<MemoryBudget> memory;
  /// Called on the caller's thread about 20 times a second. An exception from it cancels the run
  /// and comes out of Run.
  std::function<void(const Progress&)> poll;
  /// If set, receives the run's lineage.
  Lineage* record = nullptr;
  /// If set, every channel repeats its steps from this lineage of the same graph, and an output
  /// with another checksum is an error.
  const Lineage* replay = nullptr;
  /// If set, it is updated once every kMonitorInterval and at the end.
  std::shared_ptr<QueryMonitor> monitor;
};

/// How often the thread that waits for a run calls RunOptions::poll.
inline constexpr std::chrono::milliseconds kPollInterval{50};
/// How long a failed run waits for its threads to return from user code.
inline constexpr std::chrono::milliseconds kStopTimeout{400};

/// Blocks until every channel has finished, or rethrows the first exception of any of them.
/// Several runs may go on at once, and share ThreadPool::Compute. User code may start one.
///
/// A failed run returns within half a second. Threads that are still inside user code by then are
/// left to end by themselves, with all that they use.
RunStats Run(Graph graph, const RunOptions& options);

/// Statistics with an entry for each reader and operator, and all counts zero.
RunStats EmptyStats(const Graph& graph);

}  // namespace tammar::internal

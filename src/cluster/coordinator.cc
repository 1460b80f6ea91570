#include "cluster/coordinator.h"

#include <algorithm>

#include "cluster/query_attempt.h"
#include "core/portable_function.h"

namespace tammar::internal {
namespace {

// Serializes the graph without what only the driver runs, which need not be portable.
std::shared_ptr<const std::string> BytesForWorkers(Graph graph) {
  graph.planners.clear();
  for (Actor& actor : graph.actors) {
    if (actor.place != Actor::Place::kDriver) continue;
    // Workers never open these, but count them, so any portable spec can stand in.
    std::ranges::fill(actor.operators, StoreSpec(0, 0));
  }
  return std::make_shared<const std::string>(ToBytes(graph));
}

Prepare MakePrepare(const Graph& graph, const ClusterRun& run, double worker_timeout_seconds) {
  const std::shared_ptr<const std::string> bytes = BytesForWorkers(graph);
  return {.graph = bytes,
          .checksum = std::hash<std::string>()(*bytes),
          .settings = run.options.settings,
          .memory_limit = run.options.memory->limit(),
          .stored = run.stored,
          // By then a peer that is dead or frozen has been lost in the usual way.
          .peer_timeout_seconds = 2 * worker_timeout_seconds};
}

// Makes the driver ready for another attempt, or fails the query if it cannot have one.
void PrepareRestart(const RestartQuery& restart, size_t restarts, const ClusterRun& run) {
  constexpr size_t kMaxRestarts = 2;
  const auto fail = [&](std::string_view why) {
    Fail(restart.fault(), "the query must start again, but ", why, ": ", restart.what());
  };
  if (restarts == kMaxRestarts) fail("has been restarted twice already");
  const bool is_reset = run.reset();
  if (!is_reset) fail("has given rows to its caller");
  if (run.options.monitor) run.options.monitor->NoteRestart(restart.what());
}

}  // namespace

ClusterResult RunOnCluster(Workers& cluster, Graph graph, const ClusterRun& run) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  const Prepare prepare = MakePrepare(graph, run, cluster.timeout_seconds());
  const auto shared = std::make_shared<const Graph>(std::move(graph));
  ClusterResult result{EmptyStats(*shared), {}};
  while (true) {
    try {
      result.slices = QueryAttempt(cluster, shared, prepare, run, result.stats).Run();
      result.stats.seconds = std::chrono::duration<double>(Clock::now() - start).count();
      return result;
    } catch (const RestartQuery& restart) {
      PrepareRestart(restart, result.stats.restarts, run);
      ++result.stats.restarts;
    }
  }
}

}  // namespace tammar::internal

#include "runtime/run.h"

#include "runtime/scheduler.h"
#include "runtime/watchdog.h"

namespace tammar::internal {
namespace {

void UpdateMonitor(Scheduler& scheduler, const Scheduler::Status& status, QueryMonitor& monitor) {
  monitor.NoteProgress({status.items_taken, status.items});
  monitor.NoteActivity("", scheduler.Measure());
}

// Waits for the run to end. Meanwhile it reports progress, and lets the caller cancel.
void Supervise(Scheduler& scheduler, const RunOptions& options) {
  Watchdog watchdog(options.settings.watchdog_seconds);
  std::chrono::steady_clock::time_point next_update;
  Scheduler::Status status = scheduler.Wait(kPollInterval);
  for (; !status.is_over && !status.error; status = scheduler.Wait(kPollInterval)) {
    scheduler.CheckForStall();
    try {
      if (options.monitor && std::chrono::steady_clock::now() >= next_update) {
        UpdateMonitor(scheduler, status, *options.monitor);
        next_update = std::chrono::steady_clock::now() + kMonitorInterval;
      }
      std::string stall;
      if (watchdog.DetectStall(status.moves)) stall = scheduler.DescribeWaits();
      if (options.poll) options.poll({status.items_taken, status.items, stall});
    } catch (...) {
      scheduler.Cancel(std::current_exception());
    }
  }
  scheduler.Stop(kStopTimeout);
  if (options.monitor) UpdateMonitor(scheduler, status, *options.monitor);
  if (status.error) std::rethrow_exception(status.error);
}

}  // namespace

RunStats Run(Graph graph, const RunOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  // User code that starts a run is itself on a thread of the pool.
  const ThreadPool::Waiting waiting;
  Scheduler::Setup setup{.graph = std::make_shared<const Graph>(std::move(graph)),
                         .settings = options.settings,
                         .memory = options.memory,
                         .logs = options.record != nullptr || options.replay != nullptr};
  if (options.replay != nullptr) setup.replay = *options.replay;
  const std::shared_ptr<Journal> journal = setup.journal;
  RunStats stats = EmptyStats(*setup.graph);
  const auto scheduler = std::make_shared<Scheduler>(std::move(setup));
  scheduler->Start();
  Supervise(*scheduler, options);
  scheduler->Measure().AddTo(stats);
  Lineage lineage = journal->SealPage().lineage;
  for (const auto& [id, channel] : lineage) stats.lineage_bytes += channel.Bytes();
  if (options.record != nullptr) *options.record = std::move(lineage);
  stats.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return stats;
}

RunStats EmptyStats(const Graph& graph) {
  RunStats stats;
  for (ActorId id = 0; id < static_cast<ActorId>(graph.actors.size()); ++id) {
    const Actor& actor = graph.actors[id];
    for (std::string& description : actor.DescribeOperators()) {
      stats.operators.push_back({id, actor.channels, std::move(description)});
    }
  }
  return stats;
}

}  // namespace tammar::internal

#pragma once

#include "cluster/coordinator.h"
#include "cluster/fragment.h"
#include "cluster/query_tracker.h"
#include "cluster/reachability.h"
#include "core/random.h"
#include "runtime/watchdog.h"

namespace tammar::internal {

/// Thrown by an attempt that cannot go on, when a new attempt might succeed.
struct RestartQuery : Error {
  using Error::Error;
};

/// The coordinator of one attempt at a query; coordinator.h explains the protocol. It is an event
/// loop around a QueryTracker, which makes the decisions. Until the query is complete, it repeats:
///
/// 1. Launch the shards that have no owner: all of them at first, and later those that were lost.
/// 2. Answer the requests for work items, and start extra tasks.
/// 3. Wait for one report or loss, and tell the tracker.
///
/// So the first placement and a recovery take the same path. Everything runs on the caller's
/// thread, and other threads only post to `events_`, so there is no lock. Each attempt has a new
/// QueryId, and so gets no report that was meant for an earlier one.
class QueryAttempt {
 public:
  /// `cluster`, `run` and `stats` must outlive it. It adds its counts to `stats`.
  QueryAttempt(Workers& cluster, std::shared_ptr<const Graph> graph, Prepare prepare,
               const ClusterRun& run, RunStats& stats);
  QueryAttempt(const QueryAttempt&) = delete;
  QueryAttempt& operator=(const QueryAttempt&) = delete;
  /// Tells the workers to drop the query, without waiting for them.
  ~QueryAttempt();

  /// Runs the query, and returns where it stored rows, if it did. Throws RestartQuery, or the
  /// query's first error.
  std::vector<StoredSlice> Run();

 private:
  using Clock = std::chrono::steady_clock;

  // Sending commands.
  void Send(const std::string& address, Command command);
  void ExecuteOnDriver(const Launch& launch);
  void ExecuteOnDriver(const auto& command);
  void Broadcast(const Command& command);

  // Placing fragments, and giving them work.
  std::vector<Workers::Member> UsableWorkers();
  void AddTasks();
  void Place();
  void SendLaunch(const Launch& launch, const std::optional<PlannedFault>& fault);
  std::optional<PlannedFault> FaultFor(const std::string& address,
                                       const std::vector<Workers::Member>& workers) const;
  void AwaitWorkers();
  void AnnounceIfReady();
  bool IsLive(FragmentId fragment) const;
  void LeaseItems();
  bool TryLease(const RequestItems& request);

  // Handling reports. `from` is the address of the worker, or empty for the driver.
  void HandleNextEvent();
  void Handle(const Unreachable& cut, const std::string& from);
  void Handle(const Draining& draining, const std::string& from);
  void Handle(const Ready& ready, const std::string& from);
  void Handle(Commit& commit, const std::string& from);
  void Handle(const RequestItems& request, const std::string& from);
  void Handle(const Failed& failed, const std::string& from);
  void Handle(const Moved& moved, const std::string& from);
  void Handle(const Waits& waits, const std::string& from);
  void Handle(Activity& activity, const std::string& from);
  void Handle(const Ended& ended, const std::string& from);

  // Losing workers.
  void PollWorkers();
  void MoveOffDrainingWorkers();
  bool LoseFragments(const std::string& address);
  void HandleLoss(const std::string& address);

  // Reporting to the caller.
  void MonitorLaunch(const Launch& launch);
  void ReportProgress();
  void UpdateMonitor(const Progress& progress);
  void CountFinal(const Activity& activity, const std::string& address);
  std::vector<StoredSlice> Finish();

  Workers& cluster_;
  const QueryId id_ = NextRandom();
  const std::shared_ptr<const Graph> graph_;
  Prepare prepare_;
  const ClusterRun& run_;
  RunStats& stats_;
  QueryMonitor* const monitor_ = run_.options.monitor.get();
  const std::shared_ptr<BlockingQueue<WorkerEvent>> events_ =
      std::make_shared<BlockingQueue<WorkerEvent>>();
  QueryTracker tracker_;
  // Runs the actors that take the query's result.
  std::optional<QueryFragment> driver_fragment_;
  // Where in the list of workers a query that needs only some begins. Queries that run at the same
  // time get different workers. Consecutive ones get the same, whose caches are warm.
  size_t first_worker_ = 0;

  // The workers that have had Prepare, and have not had End.
  std::set<std::string> prepared_;
  std::vector<RequestItems> item_requests_;
  // The fragments that have not answered Ready yet.
  std::set<FragmentId> launching_;
  // The fragments that were launched with lineage to replay.
  std::set<FragmentId> recovering_;
  bool needs_placing_ = true;
  bool has_placed_ = false;
  bool needs_tasks_ = false;
  Reachability reachability_;
  // The workers that this query does without, because others cannot reach them.
  std::set<std::string> dropped_;
  // The workers that are draining, each with the time when it last ran a task.
  std::map<std::string, double> draining_;
  // Since when the query has lacked a worker that can run it.
  std::optional<Clock::time_point> waiting_since_;

  // When the periodic work and the monitor's next update are due, by Workers::Now.
  double next_poll_;
  double next_update_ = 0;
  uint64_t moves_ = 0;
  Watchdog watchdog_;
  // The workers' answers to AskWaits so far, and when to show them.
  std::string stall_;
  std::optional<Clock::time_point> stall_due_;

  bool is_ending_ = false;
  // The workers that have yet to answer End.
  std::set<std::string> awaited_;
  std::map<int, StoredSlice> slices_;  // By channel.
};

}  // namespace tammar::internal

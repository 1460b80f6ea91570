// The state behind a Context, and the ways in which it runs a plan.
#pragma once

#include <mutex>

#include "api/config.h"
#include "api/query_log.h"
#include "api/stored_table.h"
#include "cluster/coordinator.h"
#include "physical/planner.h"
#include "sql/catalog.h"
#include "sql/option.h"

namespace tammar::internal {

/// The result of Session::Replay: how many checksums were compared, and the rows of both runs.
struct Replayed {
  size_t checksums;
  ArrowTable first;
  ArrowTable second;
};

/// What SQL needs from Python, whose libraries keep the logs of lake tables. Without Python, both
/// functions are empty.
struct LakeLibraries {
  /// Runs the table function `function`, which is read_iceberg or read_delta.
  std::function<DataStream(const Context& context, const std::string& function,
                           const std::string& table, const sql::Options& options)>
      read;
  std::function<LakeCatalogPtr(const Context& context, const std::string& location,
                               const sql::Options& options)>
      attach;
};

/// Thread-safe.
class Session : public std::enable_shared_from_this<Session> {
 public:
  /// Without a cluster, it runs in this process.
  Session(std::shared_ptr<Cluster> cluster, int io_per_node, int exec_per_node);

  const std::shared_ptr<Cluster>& cluster() const { return cluster_; }
  void SetConfig(const std::string& key, const ConfigValue& value);
  /// Gives the setting the value that it had when the context was made.
  void ResetConfig(const std::string& key);
  ConfigValue GetConfig(const std::string& key) const;
  sql::SharedCatalog& catalog() { return catalog_; }
  CloudAccess cloud() const;
  void SetRunObserver(RunObserver observer);
  /// The queries that start from now on are monitored there.
  void SetQueryLog(std::shared_ptr<QueryLog> log);
  /// The functions must not own the context, or it could never be freed.
  void SetLakeLibraries(LakeLibraries libraries);
  LakeLibraries lake_libraries() const;
  /// Returns the check that a thread calls while it waits outside a run. It throws to end the wait.
  std::function<void()> IdlePoll() const;
  std::optional<RunStats> last_run() const;
  /// Returns the number of threads of all live workers together.
  size_t AllThreads() const;
  int TotalChannels(const PlacementStrategy& placement, NodeType type) const;

  /// Runs a hand-written task graph. See ClusterRun::reset for `reset`.
  void Run(Graph graph, std::function<bool()> reset);
  /// Runs the plan, and feeds its rows to `sink` in this process.
  void Drain(const PlanPtr& plan, OperatorSpecPtr sink, std::function<bool()> reset);
  ArrowTable Collect(const PlanPtr& plan);
  /// Like Collect, but without running the optimizer.
  ArrowTable CollectOptimized(const PlanPtr& optimized);
  /// Runs the plan and keeps its rows, on the workers if there are any.
  StoredTablePtr Store(const PlanPtr& plan);
  Dataset Compute(const PlanPtr& plan);
  BatchStream Stream(const PlanPtr& plan);
  std::string Explain(const PlanPtr& plan, bool analyze);
  std::string Draw(const PlanPtr& plan);
  /// For tests: runs `plan`, then repeats its lineage under another schedule.
  Replayed Replay(const PlanPtr& plan, uint64_t schedule_seed);

 private:
  friend class Execution;

  ClusterRun Options() const;
  std::shared_ptr<QueryLog> query_log() const;
  int Shards() const;
  int min_workers() const;
  void set_last_run(const RunStats& stats);

  const std::shared_ptr<Cluster> cluster_;
  const int io_per_node_;
  const int exec_per_node_;
  mutable std::mutex mutex_;
  Config config_;
  Config first_config_;
  sql::SharedCatalog catalog_;
  RunObserver observer_;
  std::shared_ptr<QueryLog> query_log_;
  LakeLibraries lake_libraries_;
  std::optional<RunStats> last_run_;
};

}  // namespace tammar::internal

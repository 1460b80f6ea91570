// The state behind a Context, and the one place where plans and graphs are run.
#pragma once

#include <mutex>

#include "api/config.h"
#include "ops/collect.h"
#include "plan/plan.h"
#include "runtime/run.h"

namespace tammar::internal {

/// The rows behind a Dataset. Thread-safe.
class StoredRows {
 public:
  /// Call once the run that fills `collected` has succeeded.
  void Fill(const Collected& collected, const Schema& if_no_batch);
  /// Throws a query error before Fill.
  ArrowTable table() const;

 private:
  mutable std::mutex mutex_;
  ArrowTable table_;
};

/// What Session::Replay found.
struct Replayed {
  size_t checksums;
  Dataset first;
  Dataset second;
};

/// Thread-safe.
class Session : public std::enable_shared_from_this<Session> {
 public:
  Session(int io_per_node, int exec_per_node);

  void SetConfig(const std::string& key, const ConfigValue& value);
  ConfigValue GetConfig(const std::string& key) const;
  void SetRunObserver(RunObserver observer);
  std::optional<RunStats> last_run() const;
  int TotalChannels(const PlacementStrategy& placement, NodeType type) const;

  void Run(Graph graph) { Run(std::move(graph), Options()); }
  Dataset Compute(const PlanPtr& plan);
  BatchStream Stream(const PlanPtr& plan);
  std::string Explain(const PlanPtr& plan, bool analyze);
  std::string Draw(const PlanPtr& plan) const;
  /// For tests: runs `plan`, then repeats its lineage under another schedule.
  Replayed Replay(const PlanPtr& plan, uint64_t schedule_seed);

 private:
  RunOptions Options() const;
  RunStats Run(Graph graph, RunOptions options);

  const int io_per_node_;
  const int exec_per_node_;
  mutable std::mutex mutex_;
  Config config_;
  const std::shared_ptr<MemoryBudget> memory_;
  RunObserver observer_;
  std::optional<RunStats> last_run_;
};

}  // namespace tammar::internal

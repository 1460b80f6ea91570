// The one place where plans and graphs are run.
#pragma once

#include "api/session.h"

namespace tammar::internal {

/// Makes several queries count as one in a session's last run, as those of a MERGE must. While it
/// exists, each run that this thread makes in `session` is added to `totals`, and the session
/// reports those totals.
class RunTotalsScope {
 public:
  RunTotalsScope(const Session& session, RunStats& totals);
  RunTotalsScope(const RunTotalsScope&) = delete;
  RunTotalsScope& operator=(const RunTotalsScope&) = delete;
  ~RunTotalsScope();

  /// The totals of this thread's innermost scope, or null unless that scope is for `session`.
  static RunStats* TotalsFor(const Session& session);

 private:
  const Session& session_;
  RunStats& totals_;
  const RunTotalsScope* const outer_;
};

/// The runs of one query, under the settings that its session had at the start. Most queries have
/// one run; a recursion has more. The session's statistics add up all of them. Not thread-safe.
class Execution {
 public:
  explicit Execution(std::shared_ptr<Session> session);
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;
  ~Execution();

  ClusterRun& options() { return options_; }
  const Settings& settings() const { return options_.options.settings; }
  const std::shared_ptr<MemoryBudget>& memory() const { return options_.options.memory; }
  bool is_on_cluster() const { return session_->cluster() != nullptr; }

  PlanPtr Optimize(const PlanPtr& plan) const;
  /// Remembers the SQL text under which a dashboard shows this query. The first text counts.
  void NoteSql(const PlanPtr& plan);
  /// Runs the plan's recursions, optimizes what is left, and repairs its tables.
  PlanPtr Prepare(const PlanPtr& plan);
  /// Restores the copies that a stored table has lost; see StoredTable::Repaired. Any other table
  /// is returned as it is.
  TablePtr Repaired(const TablePtr& table);
  PlanPtr WithTablesRepaired(const PlanPtr& plan);

  /// Returns a graph that feeds the plan's rows to `sink`, which runs in this process.
  Graph Compile(const PlanPtr& optimized, OperatorSpecPtr sink) const;
  RunStats Run(Graph graph);
  /// Runs in this process, even if the session has a cluster.
  RunStats RunHere(Graph graph);
  /// Runs the plan and keeps its rows, on the workers if there are any.
  StoredTablePtr Store(const PlanPtr& plan);
  /// Sets the line of RunStats::decisions about `subject`.
  void Note(const std::string& subject, std::string text) { notes_[subject] = std::move(text); }
  void NoteSpill(size_t bytes);

 private:
  int ShardsFor(const PlanPtr& optimized) const;
  StoredTablePtr StoreOnWorkers(const PlanPtr& optimized);
  ClusterResult RunOnWorkers(Graph graph, ClusterRun run);
  // Tells the monitor, if there is one, of a run that is about to start.
  void BeginRun(const Graph& graph);
  // Tells the monitor of the exception that is being handled.
  void NoteFailure() const;
  // Adds the earlier runs to `stats`, and makes that the session's last run.
  void Record(RunStats& stats);

  std::shared_ptr<Session> session_;
  ClusterRun options_;
  // Every Execution of the process holds a copy, so the use count tells how many there are.
  std::shared_ptr<const void> live_executions_;
  const std::shared_ptr<QueryLog> log_;  // May be null.
  std::string sql_;
  RunStats totals_;
  std::map<std::string, std::string> notes_;
};

/// A plan that is compiled once, runs in this process any number of times, and keeps its rows here.
class LocalStore {
 public:
  LocalStore(const PlanPtr& optimized, const Settings& settings, size_t memory_limit);
  LocalStore(const LocalStore&) = delete;
  LocalStore& operator=(const LocalStore&) = delete;
  ~LocalStore();

  StoredTablePtr Run(Execution& execution) const;

 private:
  const DatasetId id_;
  const SchemaPtr schema_;
  const Graph graph_;
};

/// Adds an actor that runs `sink` on one channel of the driver.
void AddSink(OpenGraph& open, OperatorSpecPtr sink);

}  // namespace tammar::internal

#include "api/execution.h"

#include <algorithm>

#include "api/foreign_table.h"
#include "api/recursions.h"
#include "core/arrow_bridge.h"
#include "core/interrupt.h"
#include "core/random.h"
#include "physical/useful_workers.h"
#include "plan/optimizer.h"
#include "plan/rewrite.h"

namespace tammar::internal {
namespace {

// Where user code declared no types, the schema is that of its batches, if it emitted any.
SchemaPtr StoredSchema(const SchemaPtr& planned, const SchemaPtr& emitted) {
  if (!HasUnknownType(planned->fields())) return planned;
  return emitted ? emitted : ImportSchema(*ExportSchema(*planned));
}

thread_local const RunTotalsScope* innermost_totals_scope = nullptr;

// Adds the counts and the time of `run` to `totals`, and then replaces them with those totals.
void AccumulateRun(RunStats& run, RunStats& totals) {
  for (const auto count :
       {&RunStats::bytes_read, &RunStats::bytes_shuffled, &RunStats::bytes_spilled,
        &RunStats::lineage_bytes, &RunStats::steps_replayed, &RunStats::workers_lost,
        &RunStats::restarts, &RunStats::columnar_batches, &RunStats::row_batches}) {
    totals.*count += run.*count;
    run.*count = totals.*count;
  }
  totals.seconds += run.seconds;
  run.seconds = totals.seconds;
}

}  // namespace

RunTotalsScope::RunTotalsScope(const Session& session, RunStats& totals)
    : session_(session), totals_(totals), outer_(innermost_totals_scope) {
  innermost_totals_scope = this;
}

RunTotalsScope::~RunTotalsScope() { innermost_totals_scope = outer_; }

RunStats* RunTotalsScope::TotalsFor(const Session& session) {
  const RunTotalsScope* scope = innermost_totals_scope;
  return scope != nullptr && &scope->session_ == &session ? &scope->totals_ : nullptr;
}

void AddSink(OpenGraph& open, OperatorSpecPtr sink) {
  open.graph.Add({.inputs = {open.result},
                  .operators = {std::move(sink)},
                  .keeps_origin = true,
                  .place = Actor::Place::kDriver});
}

Execution::Execution(std::shared_ptr<Session> session)
    : session_(std::move(session)), options_(session_->Options()), log_(session_->query_log()) {
  static const auto* const kLiveExecutions =
      new std::shared_ptr<const void>(std::make_shared<char>());
  live_executions_ = *kLiveExecutions;
  // Each thread needs memory for batches, queues and buffers that cannot spill. So the memory limit
  // caps the process's threads, and the queries that run at the same time share them.
  constexpr size_t kBytesOfThread = 64'000'000;
  constexpr size_t kAlwaysAllowed = 4;
  const size_t of_process = std::max(kAlwaysAllowed, memory()->limit() / kBytesOfThread);
  const size_t share = std::max<size_t>(1, of_process / (live_executions_.use_count() - 1));
  int& threads = options_.options.settings.threads;
  threads = static_cast<int>(std::min<size_t>(threads, share));
}

Execution::~Execution() {
  const std::shared_ptr<QueryMonitor>& monitor = options_.options.monitor;
  if (!monitor) return;
  if (std::uncaught_exceptions() > 0) {
    monitor->NoteError("an error after its operators had finished");
  }
  monitor->End();
}

void Execution::NoteSql(const PlanPtr& plan) {
  if (log_ && sql_.empty()) sql_ = SqlTextOf(plan);
}

void Execution::BeginRun(const Graph& graph) {
  std::shared_ptr<QueryMonitor>& monitor = options_.options.monitor;
  if (log_ && !monitor) monitor = log_->Add(sql_);
  if (monitor) monitor->BeginRun(graph);
}

void Execution::NoteFailure() const {
  if (!options_.options.monitor) return;
  try {
    throw;
  } catch (const std::exception& error) {
    options_.options.monitor->NoteError(error.what());
  } catch (...) {
    options_.options.monitor->NoteError("user code threw something that is no exception");
  }
}

PlanPtr Execution::Optimize(const PlanPtr& plan) const {
  return internal::Optimize(plan, settings(), session_->Shards());
}

PlanPtr Execution::Prepare(const PlanPtr& plan) {
  NoteSql(plan);
  return WithTablesRepaired(Optimize(RunRecursions(plan, *this)));
}

TablePtr Execution::Repaired(const TablePtr& table) {
  const auto* stored = dynamic_cast<const StoredTable*>(table.get());
  if (stored == nullptr || !is_on_cluster()) return table;
  return stored->Repaired(
      [&](const StoredTablePtr& segment) { return StoreOnWorkers(ScanPlan(segment)); });
}

PlanPtr Execution::WithTablesRepaired(const PlanPtr& plan) {
  if (!is_on_cluster()) return plan;
  // Scans that share a table must still share it afterwards, or workers would get it once for each.
  std::map<TablePtr, TablePtr> repaired;
  return WithTables(plan, [&](const TablePtr& table) {
    if (!repaired.contains(table)) repaired[table] = Repaired(table);
    return repaired.at(table);
  });
}

int Execution::ShardsFor(const PlanPtr& optimized) const {
  const int shards = session_->Shards();
  // A plan for one shard is not cut into tasks, so workers that come back could not join it.
  if (shards == 1) return session_->cluster()->may_have_several() ? 2 : 1;
  // A planned fault names its worker, which must then be among those that the query uses.
  const int least = options_.faults.empty() ? session_->min_workers() : INT32_MAX;
  return UsefulWorkers(optimized, least, shards);
}

Graph Execution::Compile(const PlanPtr& optimized, OperatorSpecPtr sink) const {
  if (!is_on_cluster())
    return PlanForProcess(optimized, std::move(sink), settings(), memory()->limit());
  OpenGraph open = PlanForWorkers(optimized, settings(), memory()->limit(), ShardsFor(optimized));
  AddSink(open, std::move(sink));
  return std::move(open.graph);
}

RunStats Execution::Run(Graph graph) {
  return is_on_cluster() ? RunOnWorkers(std::move(graph), options_).stats
                         : RunHere(std::move(graph));
}

ClusterResult Execution::RunOnWorkers(Graph graph, ClusterRun run) try {
  BeginRun(graph);
  run.options.monitor = options_.options.monitor;
  if (run.options.monitor) run.options.monitor->NoteWait("the driver to read and send its inputs");
  {
    RunContext reading(settings(), memory());
    const InterruptScope interrupts(session_->IdlePoll());
    ReadForeignRows(graph, reading);
  }
  ClusterResult result = RunOnCluster(*session_->cluster(), std::move(graph), run);
  // Once a planned fault has cost a worker, the query's later runs do not repeat it.
  if (result.stats.workers_lost > 0) options_.faults.clear();
  Record(result.stats);
  return result;
} catch (...) {
  NoteFailure();
  throw;
}

RunStats Execution::RunHere(Graph graph) try {
  BeginRun(graph);
  NoteSpill(HeldBatch::FitLimit(memory()->limit(), settings().spill_dir));
  RunStats stats = internal::Run(std::move(graph), options_.options);
  Record(stats);
  return stats;
} catch (...) {
  NoteFailure();
  throw;
}

void Execution::NoteSpill(size_t bytes) {
  totals_.bytes_spilled += bytes;
  if (RunStats* shared = RunTotalsScope::TotalsFor(*session_)) shared->bytes_spilled += bytes;
}

void Execution::Record(RunStats& stats) {
  for (const auto& [subject, text] : notes_) stats.decisions.push_back(Cat(subject, ": ", text));
  RunStats* shared = RunTotalsScope::TotalsFor(*session_);
  RunStats reported = stats;
  AccumulateRun(stats, totals_);
  if (shared != nullptr) AccumulateRun(reported, *shared);
  session_->set_last_run(shared != nullptr ? reported : stats);
  // Otherwise random() would give every round of a recursion the same values.
  options_.options.settings.random_seed = NextRandom();
}

StoredTablePtr Execution::Store(const PlanPtr& plan) {
  const PlanPtr optimized = Prepare(plan);
  return is_on_cluster() ? StoreOnWorkers(optimized)
                         : LocalStore(optimized, settings(), memory()->limit()).Run(*this);
}

StoredTablePtr Execution::StoreOnWorkers(const PlanPtr& optimized) {
  const auto lease = std::make_shared<const DatasetLease>(session_->cluster());
  auto [graph, result] =
      PlanForWorkers(optimized, settings(), memory()->limit(), ShardsFor(optimized));
  // A stored table is read in the order of the channels that stored it.
  result.concatenates = false;
  // Two actors store the rows, so that they survive the loss of a worker.
  for (int copy = 0; copy < std::min(2, graph.shards); ++copy) {
    graph.Add({.inputs = {result},
               .operators = {StoreSpec(lease->id(), static_cast<ActorId>(graph.actors.size()))},
               .channels = graph.actors[result.source].channels,
               .keeps_origin = true,
               .place = Actor::Place::kStore});
  }
  ClusterRun run = options_;
  run.stored = lease->id();
  run.reset = [] { return true; };
  const std::vector<StoredSlice> slices = RunOnWorkers(std::move(graph), std::move(run)).slices;
  return StoredTable::OnWorkers(StoredSchema(optimized->schema, slices.at(0).index.schema), lease,
                                slices);
}

LocalStore::LocalStore(const PlanPtr& optimized, const Settings& settings, size_t memory_limit)
    : id_(NextRandom() | 1),
      schema_(optimized->schema),
      graph_(PlanForProcess(optimized, StoreSpec(id_, 0), settings, memory_limit)) {
  DatasetStore::Here().Open(id_);
}

LocalStore::~LocalStore() { DatasetStore::Here().Forget(id_); }

StoredTablePtr LocalStore::Run(Execution& execution) const {
  execution.RunHere(graph_);
  SchemaPtr emitted;
  std::multimap<size_t, HeldBatchPtr> by_origin;
  for (const auto& [channel, slice] : DatasetStore::Here().Take(id_)) {
    if (slice.schema) emitted = slice.schema;
    by_origin.insert(slice.batches.begin(), slice.batches.end());
  }
  std::vector<HeldBatchPtr> batches;
  for (const auto& [origin, batch] : by_origin) batches.push_back(batch);
  return StoredTable::Here(StoredSchema(schema_, emitted), batches);
}

}  // namespace tammar::internal

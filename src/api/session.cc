#include "api/session.h"

#include <algorithm>

#include "api/access.h"
#include "api/execution.h"
#include "api/picture.h"
#include "api/recursions.h"
#include "api/run_report.h"
#include "api/stored_rows.h"
#include "api/streamed_run.h"
#include "core/random.h"
#include "graph/user_output.h"
#include "plan/explain.h"
#include "plan/optimizer.h"
#include "plan/order.h"
#include "plan/recursion.h"

namespace tammar::internal {
namespace {

int CheckedChannels(int64_t count, std::string_view what) {
  // An edge has state for each pair of channels.
  constexpr int kMaxChannels = 1024;
  if (count < 1 || count > kMaxChannels) {
    Fail(Fault::kQuery, what, " must be from 1 to ", kMaxChannels, ", not ", count);
  }
  return static_cast<int>(count);
}

class Discard : public Operator {
 public:
  Discard(const std::monostate& /*options*/, ChannelContext& /*context*/, MemoryMeter& /*meter*/) {}

  void Push(Batch /*batch*/, int /*stream*/) override {}
  void Finish(int /*stream*/) override { finished_ = true; }
  Poll Pull(Batch& /*out*/) override { return finished_ ? Poll::kFinished : Poll::kNeedsInput; }

 private:
  bool finished_ = false;
};

ArrowTable CollectRows(Execution& execution, const PlanPtr& optimized) {
  const auto collected = std::make_shared<Collected>();
  execution.options().reset = [collected] {
    collected->Clear();
    return true;
  };
  execution.Run(execution.Compile(optimized, CollectSpec(collected)));
  return TableOf(*collected, *optimized->schema);
}

}  // namespace

Session::Session(std::shared_ptr<Cluster> cluster, int io_per_node, int exec_per_node)
    : cluster_(std::move(cluster)),
      io_per_node_(CheckedChannels(io_per_node, "io_per_node")),
      exec_per_node_(CheckedChannels(exec_per_node, "exec_per_node")) {
  const std::vector<Cluster::Member> workers =
      cluster_ ? cluster_->Alive() : std::vector<Cluster::Member>();
  if (!workers.empty()) {
    Hello least = workers[0].offer;
    for (const Cluster::Member& worker : workers) {
      least = {std::min(least.threads, worker.offer.threads),
               std::min(least.memory_limit, worker.offer.memory_limit)};
    }
    config_.settings.threads = least.threads;
    config_.memory_limit = least.memory_limit;
  }
  first_config_ = config_;
}

void Session::ResetConfig(const std::string& key) { SetConfig(key, first_config_.Get(key)); }

void Session::SetConfig(const std::string& key, const ConfigValue& value) {
  const std::scoped_lock lock(mutex_);
  config_.Set(key, value);
}

ConfigValue Session::GetConfig(const std::string& key) const {
  const std::scoped_lock lock(mutex_);
  return config_.Get(key);
}

CloudAccess Session::cloud() const {
  const std::scoped_lock lock(mutex_);
  return config_.cloud;
}

void Session::SetRunObserver(RunObserver observer) {
  const std::scoped_lock lock(mutex_);
  // The old one may hold Python objects. The swap has it freed after the lock is released.
  observer_.swap(observer);
}

void Session::SetQueryLog(std::shared_ptr<QueryLog> log) {
  const std::scoped_lock lock(mutex_);
  query_log_ = std::move(log);
}

std::shared_ptr<QueryLog> Session::query_log() const {
  const std::scoped_lock lock(mutex_);
  return query_log_;
}

void Session::SetLakeLibraries(LakeLibraries libraries) {
  const std::scoped_lock lock(mutex_);
  std::swap(lake_libraries_, libraries);
}

LakeLibraries Session::lake_libraries() const {
  const std::scoped_lock lock(mutex_);
  return lake_libraries_;
}

std::optional<RunStats> Session::last_run() const {
  const std::scoped_lock lock(mutex_);
  return last_run_;
}

int Session::TotalChannels(const PlacementStrategy& placement, NodeType type) const {
  int64_t nodes = Shards();
  if (placement.tag) {
    const auto has_tag = [&](const Cluster::Member& m) { return m.tags.contains(*placement.tag); };
    nodes = cluster_ ? std::ranges::count_if(cluster_->Alive(), has_tag) : 0;
    if (nodes == 0) Fail(Fault::kQuery, "no machine carries the tag '", *placement.tag, "'");
  }
  if (!placement.channels_per_node) return 1;
  const int64_t factor = type == NodeType::kInput ? io_per_node_ : exec_per_node_;
  return CheckedChannels(nodes * *placement.channels_per_node * factor,
                         "a node's number of channels");
}

size_t Session::AllThreads() const {
  return static_cast<size_t>(Shards()) * Options().options.settings.threads;
}

int Session::Shards() const {
  return cluster_ ? std::max(1, static_cast<int>(cluster_->Alive().size())) : 1;
}

int Session::min_workers() const {
  const std::scoped_lock lock(mutex_);
  return config_.min_workers;
}

void Session::set_last_run(const RunStats& stats) {
  const std::scoped_lock lock(mutex_);
  last_run_ = stats;
}

std::function<void()> Session::IdlePoll() const {
  return [poll = Options().options.poll] { poll({}); };
}

ClusterRun Session::Options() const {
  const std::scoped_lock lock(mutex_);
  const auto poll = [observer = observer_](const Progress& progress) {
    // A query that user code started ends with the query that called that code.
    if (const RunContext* outer = InUserCode::Current()) outer->CheckCancelled();
    if (observer) observer(progress);
  };
  ClusterRun run{.options = {.settings = config_.settings,
                             .memory = std::make_shared<MemoryBudget>(config_.memory_limit),
                             .poll = poll},
                 .reset = [] { return true; },
                 .faults = config_.faults};
  run.options.settings.random_seed = NextRandom();
  return run;
}

void Session::Run(Graph graph, std::function<bool()> reset) {
  Execution execution(shared_from_this());
  execution.options().reset = std::move(reset);
  graph.shards = Shards();
  execution.Run(std::move(graph));
}

void Session::Drain(const PlanPtr& plan, OperatorSpecPtr sink, std::function<bool()> reset) {
  Execution execution(shared_from_this());
  execution.options().reset = std::move(reset);
  execution.Run(execution.Compile(execution.Prepare(plan), std::move(sink)));
}

ArrowTable Session::Collect(const PlanPtr& plan) {
  Execution execution(shared_from_this());
  return CollectRows(execution, execution.Prepare(plan));
}

ArrowTable Session::CollectOptimized(const PlanPtr& optimized) {
  Execution execution(shared_from_this());
  return CollectRows(execution, optimized);
}

StoredTablePtr Session::Store(const PlanPtr& plan) {
  return Execution(shared_from_this()).Store(plan);
}

Dataset Session::Compute(const PlanPtr& plan) {
  const auto rows = std::make_shared<StoredRows>();
  rows->Fill(shared_from_this(), Store(plan), OrderOf(*plan));
  return Access::Make<Dataset>(rows);
}

BatchStream Session::Stream(const PlanPtr& plan) {
  const auto execution = std::make_shared<Execution>(shared_from_this());
  auto queue = std::make_shared<ResultQueue>(execution->settings().queue_bytes);
  const Graph graph = execution->Compile(execution->Prepare(plan), ResultQueueSpec(queue));
  ClusterRun& run = execution->options();
  // The caller's thread waits in BatchStream::Next, so the observer is called from there.
  const RunObserver observer = run.options.poll;
  run.options.poll = [queue](const Progress& at) { queue->Report(at); };
  run.reset = [queue] { return queue->Reset(); };
  const auto start = [execution, graph] { execution->Run(graph); };
  return Access::Make<BatchStream>(std::make_shared<StreamedRun>(queue, start, observer));
}

std::string Session::Explain(const PlanPtr& plan, bool analyze) {
  Execution execution(shared_from_this());
  const PlanPtr optimized = execution.Optimize(plan);
  const std::string text = Cat("Plan\n", internal::Explain(optimized), "\nTask graph\n");
  if (!analyze) return Cat(text, execution.Compile(optimized, CollectSpec(nullptr)));
  execution.NoteSql(plan);
  const PlanPtr prepared =
      HasRecursion(optimized) ? execution.Prepare(plan) : execution.WithTablesRepaired(optimized);
  const Graph graph =
      execution.Compile(prepared, MakeOperatorSpec<Discard>("Discard", std::monostate{}));
  return Cat(text, graph, "\nRun\n", ReportRun(execution.Run(graph)));
}

std::string Session::Draw(const PlanPtr& plan) {
  const Execution execution(shared_from_this());
  return DrawGraph(execution.Compile(execution.Optimize(plan), CollectSpec(nullptr)));
}

Replayed Session::Replay(const PlanPtr& plan, uint64_t schedule_seed) {
  Execution execution(shared_from_this());
  RunOptions& options = execution.options().options;
  const PlanPtr optimized = Optimize(RunRecursions(plan, execution), options.settings, 1);
  // The result crosses an edge, so that it has checksums too.
  OpenGraph open = PlanForWorkers(optimized, options.settings, options.memory->limit(), 1);
  const auto collected = std::make_shared<Collected>();
  AddSink(open, CollectSpec(collected));
  Lineage lineage;
  options.record = &lineage;
  const uint64_t random_seed = options.settings.random_seed;
  execution.Run(open.graph);
  Replayed replayed{0, WholeResult(*TableOf(*collected, *plan->schema)), nullptr};
  for (const auto& [id, channel] : lineage) replayed.checksums += channel.checksums.size();

  collected->Clear();
  options.record = nullptr;
  options.replay = &lineage;
  options.settings.schedule_seed = schedule_seed;
  options.settings.random_seed = random_seed;
  execution.Run(std::move(open.graph));
  replayed.second = WholeResult(*TableOf(*collected, *plan->schema));
  return replayed;
}

}  // namespace tammar::internal

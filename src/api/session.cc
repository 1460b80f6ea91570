#include "api/session.h"

#include <algorithm>

#include "api/access.h"
#include "api/picture.h"
#include "api/run_report.h"
#include "api/stored_rows.h"
#include "api/streamed_run.h"
#include "core/random.h"
#include "graph/user_output.h"
#include "physical/useful_workers.h"
#include "plan/explain.h"
#include "plan/optimizer.h"

namespace tammar::internal {
namespace {

int CheckedChannels(int64_t count, std::string_view what) {
  // An edge has state for each pair of channels.
  constexpr int kMostChannels = 1024;
  if (count < 1 || count > kMostChannels) {
    Fail(Fault::kQuery, what, " must be from 1 to ", kMostChannels, ", not ", count);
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

// An actor that takes the rows on one channel.
void AddSink(OpenGraph& open, OperatorSpecPtr sink) {
  open.graph.Add({.inputs = {open.result},
                  .operators = {std::move(sink)},
                  .keeps_origin = true,
                  .place = Actor::Place::kDriver});
}

}  // namespace

Session::Session(std::shared_ptr<Cluster> cluster, int io_per_node, int exec_per_node)
    : cluster_(std::move(cluster)),
      io_per_node_(CheckedChannels(io_per_node, "io_per_node")),
      exec_per_node_(CheckedChannels(exec_per_node, "exec_per_node")),
      memory_(std::make_shared<MemoryBudget>(config_.memory_limit)) {
  const std::vector<Cluster::Member> workers =
      cluster_ ? cluster_->Alive() : std::vector<Cluster::Member>();
  if (workers.empty()) return;
  Hello least = workers[0].offer;
  for (const Cluster::Member& worker : workers) {
    least = {std::min(least.threads, worker.offer.threads),
             std::min(least.memory_limit, worker.offer.memory_limit)};
  }
  config_.settings.threads = least.threads;
  memory_->set_limit(config_.memory_limit = least.memory_limit);
}

void Session::SetConfig(const std::string& key, const ConfigValue& value) {
  const std::scoped_lock lock(mutex_);
  config_.Set(key, value);
  memory_->set_limit(config_.memory_limit);
}

ConfigValue Session::GetConfig(const std::string& key) const {
  const std::scoped_lock lock(mutex_);
  return config_.Get(key);
}

S3Access Session::s3() const {
  const std::scoped_lock lock(mutex_);
  return config_.s3;
}

void Session::SetRunObserver(RunObserver observer) {
  const std::scoped_lock lock(mutex_);
  observer_.swap(observer);
}

void Session::SetLakeReader(LakeReader reader) {
  const std::scoped_lock lock(mutex_);
  lake_reader_.swap(reader);
}

LakeReader Session::lake_reader() const {
  const std::scoped_lock lock(mutex_);
  return lake_reader_;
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

int Session::ShardsFor(const PlanPtr& optimized) const {
  // A plan for one shard has no tasks, and so no place for workers that come back.
  if (Shards() == 1) return cluster_->largest_size() > 1 ? 2 : 1;
  std::unique_lock lock(mutex_);
  // A planned fault names its worker, which must then take part.
  const int least = config_.faults.empty() ? config_.min_workers : INT32_MAX;
  lock.unlock();
  return UsefulWorkers(optimized, least, Shards());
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
  ClusterRun run{.options = {.settings = config_.settings, .memory = memory_, .poll = poll},
                 .reset = [] { return true; },
                 .faults = config_.faults};
  run.options.settings.random_seed = NextRandom();
  return run;
}

Graph Session::Compile(const PlanPtr& optimized, OperatorSpecPtr sink,
                       const Settings& settings) const {
  if (!cluster_) return PlanForProcess(optimized, std::move(sink), settings);
  OpenGraph open = PlanForWorkers(optimized, settings, ShardsFor(optimized));
  AddSink(open, std::move(sink));
  return std::move(open.graph);
}

ClusterResult Session::Run(Graph graph, const ClusterRun& run) {
  ClusterResult result = cluster_ ? RunOnCluster(*cluster_, std::move(graph), run)
                                  : ClusterResult{internal::Run(std::move(graph), run.options), {}};
  const std::scoped_lock lock(mutex_);
  last_run_ = result.stats;
  return result;
}

void Session::Run(Graph graph, std::function<bool()> reset) {
  ClusterRun run = Options();
  run.reset = std::move(reset);
  graph.shards = Shards();
  Run(std::move(graph), run);
}

void Session::Drain(const PlanPtr& plan, OperatorSpecPtr sink, std::function<bool()> reset) {
  ClusterRun run = Options();
  const Settings& settings = run.options.settings;
  run.reset = std::move(reset);
  Run(Compile(Optimize(plan, settings, Shards()), std::move(sink), settings), run);
}

ArrowTable Session::Collect(const PlanPtr& plan) {
  return CollectOptimized(Optimize(plan, Options().options.settings, Shards()));
}

ArrowTable Session::CollectOptimized(const PlanPtr& optimized) {
  ClusterRun run = Options();
  const Settings& settings = run.options.settings;
  const auto collected = std::make_shared<Collected>();
  run.reset = [&] {
    collected->Clear();
    return true;
  };
  Run(Compile(optimized, CollectSpec(collected), settings), run);
  return TableOf(*collected, *optimized->schema);
}

Dataset Session::Compute(const PlanPtr& plan) {
  const auto rows = std::make_shared<StoredRows>();
  if (!cluster_) {
    rows->Fill(Collect(plan));
    return Access::Make<Dataset>(rows);
  }
  ClusterRun run = Options();
  const Settings& settings = run.options.settings;
  const auto lease = std::make_shared<const DatasetLease>(cluster_);
  run.stored = lease->id();
  const PlanPtr optimized = Optimize(plan, settings, Shards());
  auto [graph, result] = PlanForWorkers(optimized, settings, ShardsFor(optimized));
  // The pieces of a dataset are read in the order of their channels.
  result.concatenates = false;
  for (int copy = 0; copy < std::min(2, graph.shards); ++copy) {
    graph.Add({.inputs = {result},
               .operators = {StoreSpec(run.stored, static_cast<ActorId>(graph.actors.size()))},
               .channels = graph.actors[result.source].channels,
               .keeps_origin = true,
               .place = Actor::Place::kStore});
  }
  rows->Fill(shared_from_this(), lease, *plan->schema, Run(std::move(graph), run).pieces);
  return Access::Make<Dataset>(rows);
}

BatchStream Session::Stream(const PlanPtr& plan) {
  ClusterRun run = Options();
  const Settings& settings = run.options.settings;
  auto handover = std::make_shared<Handover>(settings.queue_bytes);
  const Graph graph = Compile(Optimize(plan, settings, Shards()), HandoverSpec(handover), settings);
  // The caller waits in BatchStream::Next, so that is where it hears of the run.
  const RunObserver observer =
      std::exchange(run.options.poll, [handover](const Progress& at) { handover->Report(at); });
  run.reset = [handover] { return handover->Reset(); };
  const auto start = [self = shared_from_this(), graph, run] { self->Run(graph, run); };
  return Access::Make<BatchStream>(std::make_shared<StreamedRun>(handover, start, observer));
}

std::string Session::Explain(const PlanPtr& plan, bool analyze) {
  const ClusterRun run = Options();
  const PlanPtr optimized = Optimize(plan, run.options.settings, Shards());
  const OperatorSpecPtr sink =
      analyze ? MakeOperatorSpec<Discard>("Discard", std::monostate{}) : CollectSpec(nullptr);
  Graph graph = Compile(optimized, sink, run.options.settings);
  const std::string text = Cat("Plan\n", internal::Explain(optimized), "\nTask graph\n", graph);
  return analyze ? Cat(text, "\nRun\n", ReportRun(Run(std::move(graph), run).stats)) : text;
}

std::string Session::Draw(const PlanPtr& plan) const {
  const Settings settings = Options().options.settings;
  return DrawGraph(Compile(Optimize(plan, settings, Shards()), CollectSpec(nullptr), settings));
}

Replayed Session::Replay(const PlanPtr& plan, uint64_t schedule_seed) {
  ClusterRun run = Options();
  RunOptions& options = run.options;
  // The result crosses an edge, so that it has checksums too.
  OpenGraph open = PlanForWorkers(Optimize(plan, options.settings, 1), options.settings, 1);
  const auto collected = std::make_shared<Collected>();
  AddSink(open, CollectSpec(collected));
  Lineage lineage;
  options.record = &lineage;
  Run(open.graph, run);
  Replayed replayed{0, WholeResult(*TableOf(*collected, *plan->schema)), nullptr};
  for (const auto& [id, channel] : lineage) replayed.checksums += channel.checksums.size();

  collected->Clear();
  options.replay = std::exchange(options.record, nullptr);
  options.settings.schedule_seed = schedule_seed;
  Run(std::move(open.graph), run);
  replayed.second = WholeResult(*TableOf(*collected, *plan->schema));
  return replayed;
}

}  // namespace tammar::internal

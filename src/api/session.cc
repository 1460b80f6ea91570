#include "api/session.h"

#include <algorithm>

#include "api/access.h"
#include "api/picture.h"
#include "api/run_report.h"
#include "api/streamed_run.h"
#include "core/arrow_bridge.h"
#include "graph/user_output.h"
#include "plan/explain.h"
#include "plan/lower.h"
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

struct Sink {
  Dataset ToDataset(const Schema& if_no_batch) const {
    auto rows = std::make_shared<StoredRows>();
    rows->Fill(*collected, if_no_batch);
    return Access::Make<Dataset>(std::move(rows));
  }

  std::shared_ptr<Collected> collected = std::make_shared<Collected>();
  OperatorSpecPtr spec = CollectSpec(collected);
};

class Discard : public Operator {
 public:
  Discard(const std::monostate& /*options*/, ChannelContext& /*context*/, MemoryMeter& /*meter*/) {}

  void Push(Batch /*batch*/, int /*stream*/) override {}
  void Finish(int /*stream*/) override { finished_ = true; }
  Poll Pull(Batch& /*out*/) override { return finished_ ? Poll::kFinished : Poll::kNeedsInput; }

 private:
  bool finished_ = false;
};

Graph Compile(const PlanPtr& plan, OperatorSpecPtr sink, const Settings& settings) {
  return Lower(Optimize(plan, settings), std::move(sink), settings);
}

size_t CountChecksums(const Lineage& lineage) {
  size_t count = 0;
  for (const std::vector<ChannelLineage>& actor : lineage) {
    for (const ChannelLineage& channel : actor) count += channel.checksums.size();
  }
  return count;
}

}  // namespace

void StoredRows::Fill(const Collected& collected, const Schema& if_no_batch) {
  ArrowTable table = collected.ToTable();
  if (!table) table = ExportTable(Batch::Empty(MakeSchema(if_no_batch.fields())));
  const std::scoped_lock lock(mutex_);
  table_ = std::move(table);
}

ArrowTable StoredRows::table() const {
  const std::scoped_lock lock(mutex_);
  if (!table_)
    Fail(Fault::kQuery, "this dataset has no rows until its task graph has run to its end");
  return table_;
}

Session::Session(int io_per_node, int exec_per_node)
    : io_per_node_(CheckedChannels(io_per_node, "io_per_node")),
      exec_per_node_(CheckedChannels(exec_per_node, "exec_per_node")),
      memory_(std::make_shared<MemoryBudget>(config_.memory_limit)) {}

void Session::SetConfig(const std::string& key, const ConfigValue& value) {
  const std::scoped_lock lock(mutex_);
  config_.Set(key, value);
  memory_->set_limit(config_.memory_limit);
}

ConfigValue Session::GetConfig(const std::string& key) const {
  const std::scoped_lock lock(mutex_);
  return config_.Get(key);
}

void Session::SetRunObserver(RunObserver observer) {
  const std::scoped_lock lock(mutex_);
  observer_.swap(observer);
}

std::optional<RunStats> Session::last_run() const {
  const std::scoped_lock lock(mutex_);
  return last_run_;
}

int Session::TotalChannels(const PlacementStrategy& placement, NodeType type) const {
  if (placement.tag) Fail(Fault::kQuery, "no machine carries the tag '", *placement.tag, "'");
  if (!placement.channels_per_node) return 1;
  const int64_t factor = type == NodeType::kInput ? io_per_node_ : exec_per_node_;
  return CheckedChannels(*placement.channels_per_node * factor, "a node's number of channels");
}

RunOptions Session::Options() const {
  const std::scoped_lock lock(mutex_);
  const auto poll = [observer = observer_](size_t done, size_t total) {
    // A query that user code started ends with the query that called that code.
    if (const RunContext* outer = InUserCode::Current()) outer->CheckCancelled();
    if (observer) observer({done, total});
  };
  return {.settings = config_.settings,
          .memory = memory_,
          .poll = poll,
          .schedule_seed = config_.schedule_seed};
}

RunStats Session::Run(Graph graph, RunOptions options) {
  RunStats stats = internal::Run(std::move(graph), std::move(options));
  const std::scoped_lock lock(mutex_);
  last_run_ = stats;
  return stats;
}

Dataset Session::Compute(const PlanPtr& plan) {
  const RunOptions options = Options();
  const Sink sink;
  Run(Compile(plan, sink.spec, options.settings), options);
  return sink.ToDataset(*plan->schema);
}

BatchStream Session::Stream(const PlanPtr& plan) {
  RunOptions options = Options();
  auto handover = std::make_shared<Handover>(options.settings.queue_bytes);
  const Graph graph = Compile(plan, HandoverSpec(handover), options.settings);
  // The caller waits in BatchStream::Next, so that is where it hears of the run.
  const RunObserver observer = [poll = options.poll](const Progress& at) {
    poll(at.done, at.total);
  };
  options.poll = [handover](size_t done, size_t total) { handover->Report({done, total}); };
  const auto run = [self = shared_from_this(), graph, options] { self->Run(graph, options); };
  return Access::Make<BatchStream>(std::make_shared<StreamedRun>(handover, run, observer));
}

std::string Session::Explain(const PlanPtr& plan, bool analyze) {
  const RunOptions options = Options();
  const PlanPtr optimized = Optimize(plan, options.settings);
  const OperatorSpecPtr sink =
      analyze ? MakeOperatorSpec<Discard>("Discard", std::monostate{}) : Sink().spec;
  Graph graph = Lower(optimized, sink, options.settings);
  const std::string text = Cat("Plan\n", internal::Explain(optimized), "\nTask graph\n", graph);
  return analyze ? Cat(text, "\nRun\n", ReportRun(Run(std::move(graph), options))) : text;
}

std::string Session::Draw(const PlanPtr& plan) const {
  return DrawGraph(Compile(plan, Sink().spec, Options().settings));
}

Replayed Session::Replay(const PlanPtr& plan, uint64_t schedule_seed) {
  RunOptions options = Options();
  const Sink first;
  Graph graph = Compile(plan, first.spec, options.settings);
  Lineage lineage;
  options.record = &lineage;
  Run(graph, options);

  const Sink second;
  for (Actor& actor : graph.actors) std::ranges::replace(actor.operators, first.spec, second.spec);
  options.replay = std::exchange(options.record, nullptr);
  options.schedule_seed = schedule_seed;
  Run(std::move(graph), options);
  return {CountChecksums(lineage), first.ToDataset(*plan->schema), second.ToDataset(*plan->schema)};
}

}  // namespace tammar::internal

// The scheduler's methods that other threads call. scheduler.cc has what its jobs do.
#include "runtime/scheduler.h"

namespace tammar::internal {
namespace {

std::deque<EdgeState> MakeEdges(const Graph& graph, RunContext& run, bool is_distributed) {
  std::deque<EdgeState> edges;
  for (const Actor& actor : graph.actors) {
    TAMMAR_CHECK(actor.channels > 0 && actor.inputs.size() <= UINT16_MAX);
    TAMMAR_CHECK(actor.source ? actor.inputs.empty() : !actor.operators.empty());
  }
  for (const auto& [edge, consumer] : graph.Edges()) {
    TAMMAR_CHECK(edge->source < consumer);
    const auto input = static_cast<uint16_t>(edge - graph.actors[consumer].inputs.data());
    EdgeState& state = edges.emplace_back(*edge, consumer, input, is_distributed);
    state.overflow = run.NewSpillFile();
  }
  return edges;
}

// A scheduler without a Remote hosts every channel.
Scheduler::Setup WithHosted(Scheduler::Setup setup) {
  if (setup.remote) return setup;
  for (const Actor& actor : setup.graph->actors) setup.hosted.push_back({0, actor.channels});
  return setup;
}

// See Scheduler::slots_.
std::vector<ActorId> ByPreference(const Graph& graph) {
  std::deque<ActorId> actors;
  for (ActorId id = 0; id < std::ssize(graph.actors); ++id) {
    actors.insert(graph.actors[id].source ? actors.end() : actors.begin(), id);
  }
  return {actors.begin(), actors.end()};
}

}  // namespace

Scheduler::Scheduler(Setup setup)
    : setup_(WithHosted(std::move(setup))),
      graph_(*setup_.graph),
      run_(setup_.settings, setup_.memory, setup_.logs),
      edges_(MakeEdges(graph_, run_, setup_.remote != nullptr)),
      flow_(graph_, setup_.hosted, edges_, run_, setup_.replay, setup_.remote.get()) {
  if (run_.settings.schedule_seed != 0) shuffle_.emplace(run_.settings.schedule_seed);
  std::vector<std::vector<Slot>> opened(graph_.actors.size());
  for (ActorId id = 0; id < static_cast<ActorId>(graph_.actors.size()); ++id) {
    const Actor& actor = graph_.actors[id];
    meters_.emplace_back(actor.operators.size() + (actor.source ? 1 : 0));
    const ChannelRange hosted = setup_.hosted[id];
    for (ChannelId at{id, hosted.first}; at.channel < hosted.end; ++at.channel) {
      auto channel = std::make_unique<Channel>(Channel::Setup{
          graph_, at, hosted, run_, edges_, meters_.back(), [this, id] { WakeActor(id); },
          flow_.ReplayOf(at), *setup_.journal, setup_.remote.get()});
      opened[id].push_back({at, std::move(channel)});
    }
  }
  first_slots_.resize(graph_.actors.size());
  for (const ActorId id : ByPreference(graph_)) {
    first_slots_[id] = slots_.size();
    std::ranges::move(opened[id], std::back_inserter(slots_));
  }
  unfinished_ = slots_.size();
}

void Scheduler::Start() {
  try {
    const Lock lock(mutex_);
    pool_.emplace(ThreadPool::Compute(),
                  std::min(run_.settings.threads, static_cast<int>(slots_.size())));
    ConsiderAll();
    PostJob();
  } catch (const Error&) {
    Cancel(std::current_exception());
  }
}

void Scheduler::Cancel(std::exception_ptr error) {
  const Lock lock(mutex_);
  SetError(error);  // NOLINT(performance-*): a copy, so that none is freed under the lock.
}

void Scheduler::Stop(std::chrono::milliseconds timeout) {
  const bool is_over = Wait(timeout).is_over;
  if (pool_) pool_->Close(is_over ? timeout : std::chrono::milliseconds());
}

Scheduler::Status Scheduler::Wait(std::chrono::milliseconds timeout) {
  Lock lock(mutex_);
  status_changed_.wait_for(lock, timeout, [this] { return IsOver(); });
  return {IsOver(), error_, flow_.items_taken(), flow_.items(), moves_};
}

std::string Scheduler::DescribeWait(const Slot& slot) const {
  if (slot.is_running) return "is computing";
  if (IsReady(slot)) return "waits for a thread";
  const std::deque<RoutedOutput>& outbox = slot.channel->outbox();
  if (!outbox.empty()) return Cat("waits for room at actor ", edges_[outbox.front().edge].consumer);
  if (slot.channel->awaits_storage()) return "waits for storage";
  if (slot.channel->state() == Channel::State::kBlocked) {
    return "waits for its actor's other channels";
  }
  return flow_.DescribeWait(slot.id);
}

std::string Scheduler::DescribeWaits() {
  const Lock lock(mutex_);
  std::string text;
  std::map<ChannelId, const Slot*> unfinished;
  for (const Slot& slot : slots_) {
    if (!slot.is_finished) unfinished[slot.id] = &slot;
  }
  for (const auto& [id, listed] : unfinished) {
    const Slot& slot = *listed;
    const Actor& actor = graph_.actors[slot.id.actor];
    const std::vector<std::string> operators = actor.DescribeOperators();
    text += Cat("actor ", slot.id.actor, ", channel ", slot.id.channel, " (",
                JoinText(operators, "; "), ") ", DescribeWait(slot), '\n');
  }
  return text;
}

Activity Scheduler::Measure() {
  Activity activity{.bytes_read = run_.bytes_read,
                    .bytes_spilled = run_.bytes_spilled,
                    .columnar_batches = run_.columnar_batches,
                    .row_batches = run_.row_batches,
                    .moves = moves_};
  const Lock lock(mutex_);
  activity.steps_replayed = flow_.steps_replayed();
  for (ActorId id = 0; id < std::ssize(meters_); ++id) {
    const size_t first = activity.operators.size();
    for (const Meter& meter : meters_[id]) activity.operators.push_back(meter.Read());
    activity.operators[first].bytes_received = flow_.bytes_received(id);
  }
  // A channel that has thrown, or was cut short, may be in any state.
  if (error_) return activity;
  for (const Slot& slot : slots_) {
    if (!slot.is_finished) ++activity.waits[slot.id.actor][DescribeWait(slot)];
  }
  return activity;
}

void Scheduler::CheckForStall() {
  // Outside a cluster, the threads that are stuck may be in user code that waits for this very run,
  // so it asks for a spare thread sooner.
  constexpr std::chrono::milliseconds kStarvationTimeoutOnCluster{1000};
  ThreadPool::Compute().CheckForStarvation(setup_.remote ? kStarvationTimeoutOnCluster
                                                         : kPollInterval / 2);
  PollProcess(run_.memory->limit());
  Lock lock(mutex_);
  const bool has_moved = moves_ != moves_at_last_check_;
  moves_at_last_check_ = moves_;
  if (!setup_.remote || has_moved || jobs_ > 0 || IsOver()) return;
  // One worker cannot tell a cycle of waiting from a slow peer, but to overflow is always safe.
  AllowOverflows();
  ConsiderAll();
  DrainReceiveQueues(lock);
  Dispatch();
}

void Scheduler::Receive(IncomingOutput incoming) {
  Lock lock(mutex_);
  const RoutedOutput& routed = incoming.routed;
  const int shard = graph_.ShardOf({edges_[routed.edge].edge.source, routed.source});
  receive_queues_[{routed.edge, routed.target, shard}].waiting.push_back(std::move(incoming));
  DrainReceiveQueues(lock);
  Dispatch();
}

void Scheduler::DescribeItems(ActorId actor, const std::map<uint32_t, WorkItemPtr>& items) {
  const Lock lock(mutex_);
  flow_.DescribeItems(actor, items);
}

void Scheduler::GrantItems(ActorId actor, const std::vector<uint32_t>& items, bool are_last) {
  const Lock lock(mutex_);
  flow_.GrantItems(actor, items, are_last);
  ConsiderActor(actor);
  Dispatch();
}

void Scheduler::NoteRetired(ActorId actor, int shard) {
  const Lock lock(mutex_);
  for (size_t edge = 0; edge < edges_.size(); ++edge) {
    if (edges_[edge].edge.source != actor) continue;
    const ChannelRange targets = setup_.hosted[edges_[edge].consumer];
    for (int target = targets.first; target < targets.end; ++target) {
      flow_.EndShard(edge, graph_.ChannelsOf(actor, shard).first, target);
    }
    ConsiderActor(edges_[edge].consumer);
  }
  Dispatch();
}

void Scheduler::NoteFinished(ActorId actor, size_t extra_tasks) {
  const Lock lock(mutex_);
  flow_.NoteFinished(actor, extra_tasks);
  ConsiderAll();
  Dispatch();
}

void Scheduler::SettleTypes(size_t edge, SchemaPtr schema) {
  edges_.at(edge).schema.Settle(std::move(schema));
  Lock lock(mutex_);
  ConsiderActor(edges_[edge].consumer);
  DrainReceiveQueues(lock);
  Dispatch();
}

void Scheduler::SetPlan(int exchange, const ExchangePlan& plan) {
  for (EdgeState& edge : edges_) {
    const std::optional<AdaptiveInput>& place = edge.edge.adaptive;
    if (!place || place->exchange != exchange || edge.is_planned) continue;
    edge.planned = plan.partitioners.at(place->input);
    edge.is_planned = true;
    WakeActor(edge.edge.source);
  }
}

void Scheduler::NoteRoom() {
  const Lock lock(mutex_);
  Dispatch();
}

}  // namespace tammar::internal

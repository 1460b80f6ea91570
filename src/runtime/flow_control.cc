#include "runtime/flow_control.h"

#include <algorithm>

#include "core/process_memory.h"
#include "graph/reader_room.h"

namespace tammar::internal {

using Kind = StepInput::Kind;

FlowControl::FlowControl(const Graph& graph, const std::vector<ChannelRange>& hosted,
                         std::deque<EdgeState>& edges, RunContext& run, const Lineage& replay,
                         Remote* remote)
    : graph_(graph),
      hosted_(hosted),
      edges_(edges),
      run_(run),
      remote_(remote),
      actors_(graph.actors.size()),
      overflows_(edges.size()),
      queued_(*run.memory, queue_meter_) {
  for (size_t id = 0; id < edges.size(); ++id) {
    actors_[edges[id].consumer].inputs.push_back(&edges[id]);
    actors_[edges[id].edge.source].outputs.push_back(id);
  }
  for (ActorId id = 0; id < static_cast<ActorId>(actors_.size()); ++id) SetUp(id, replay);
}

void FlowControl::SetUp(ActorId id, const Lineage& replay) {
  static const ChannelLineage kNoHistory;
  const Actor& actor = graph_.actors[id];
  ActorState& state = actors_[id];
  state.unfinished = hosted_[id].size();
  for (int number = hosted_[id].first; number < hosted_[id].end; ++number) {
    ChannelState& channel = state.channels.emplace_back();
    const auto logged = replay.find({id, number});
    channel.replay = logged == replay.end() ? &kNoHistory : &logged->second;
    for (const Edge& edge : actor.inputs) {
      std::set<int>& shards = channel.inputs.emplace_back().open_shards;
      if (edge.is_paired) shards.insert(graph_.ShardOf({id, number}));
      for (int shard = 0; !edge.is_paired && shard < graph_.shards; ++shard) {
        if (graph_.ChannelsOf(edge.source, shard).size() > 0) shards.insert(shard);
      }
    }
    channel.wanted_input.sources.resize(actor.inputs.size());
    SkipToCheckpoint(channel);
  }
  for (const ActorId other : actor.after) {
    if (hosted_[other].size() == 0) continue;
    actors_[other].followers.push_back(id);
    ++state.waits_for;
  }
  if (!actor.source || state.unfinished == 0) return;
  for (size_t other = 0; other < actors_.size(); ++other) {
    if (graph_.actors[other].stage >= actor.stage) continue;
    actors_[other].later_stages.push_back(id);
    ++state.waits_for;
  }
  SetUpItems(id);
}

void FlowControl::SetUpItems(ActorId id) {
  const SourceSpec& source = *graph_.actors[id].source;
  items_ += source.items();
  if (hosted_[id].size() > 1) actors_[id].readers = ReadersThatFit(source, run_.memory->limit());
  // On a cluster, items that no channel owns are leased from the coordinator.
  if (remote_ != nullptr && source.items() > 0 && !source.ChannelOf(0)) {
    actors_[id].has_all_items = false;
    return;
  }
  const std::vector<uint32_t> preferred = source.ReadingOrder();
  for (size_t i = 0; i < source.items(); ++i) {
    const size_t item = preferred.empty() ? i : preferred[i];
    const std::optional<int> owner = source.ChannelOf(item);
    if (!owner) actors_[id].items.push_back(item);
    if (owner && hosted_[id].Has(*owner)) At({id, *owner}).own_items.push_back(item);
  }
}

// A replay from a checkpoint omits the steps before it. Their inputs are sent again all the same,
// and must be dropped.
void FlowControl::SkipToCheckpoint(ChannelState& channel) {
  if (channel.replay->checkpoints.empty()) return;
  for (; channel.steps < channel.replay->checkpoints.back().steps; ++channel.steps) {
    const StepInput step = channel.replay->steps.at(channel.steps);
    InputState& input = channel.inputs.at(step.edge);
    if (step.kind == Kind::kOutput) ++input.skipped[static_cast<int>(step.number)];
    if (step.kind == Kind::kEdgeEnd) input.has_ended = true;
  }
}

bool FlowControl::IsUnwanted(ActorId actor) const {
  const std::vector<size_t>& outputs = actors_[actor].outputs;
  return !outputs.empty() && std::ranges::all_of(outputs, [&](size_t edge) {
    const ActorState& consumer = actors_[edges_[edge].consumer];
    return edges_[edge].edge.is_paired ? consumer.unfinished == 0 : consumer.is_finished;
  });
}

// Whether the channel has taken every output that will ever come on this input.
bool FlowControl::HasEnded(ChannelId id, const EdgeState& input) const {
  const InputState& state = At(id).inputs[input.input];
  const ActorState& source = actors_[input.edge.source];
  const bool awaits_tasks = graph_.actors[input.edge.source].runs_in_tasks &&
                            !input.edge.is_paired &&
                            (!source.is_finished || state.ended_tasks.size() < source.extra_tasks);
  return !awaits_tasks && state.open_shards.empty() && state.inbox.empty() &&
         input.schema.is_settled();
}

// Whether the channel's next step may take from this input. Unless its operator asks for a certain
// stream, it exhausts the inputs from lower stages first.
bool FlowControl::MayComeNext(ChannelId id, const EdgeState& input) const {
  const ChannelState& channel = At(id);
  if (channel.inputs[input.input].has_ended) return false;
  if (channel.wanted_input.stream) return *channel.wanted_input.stream == input.edge.stream;
  const auto stage = [&](const EdgeState& edge) { return graph_.actors[edge.edge.source].stage; };
  return std::ranges::none_of(actors_[id.actor].inputs, [&](const EdgeState* other) {
    return !channel.inputs[other->input].has_ended && stage(*other) < stage(input);
  });
}

// The source channel whose output to take from an inbox that is not empty. Returns nothing if an
// ordered merge has to wait for a source that has none there.
std::optional<uint32_t> FlowControl::NextSource(ChannelId id, const EdgeState& input) const {
  const InputState& state = At(id).inputs[input.input];
  const std::optional<int> wanted = At(id).wanted_input.sources[input.input];
  if (wanted && state.inbox.HasFrom(*wanted)) return *wanted;
  if (wanted && state.open_shards.contains(graph_.ShardOf({input.edge.source, *wanted}))) {
    return std::nullopt;
  }
  return state.inbox.oldest_source();
}

// Each step starts the search at another input, so that none starves.
std::optional<StepInput> FlowControl::PeekInputs(ChannelId id) const {
  const ChannelState& channel = At(id);
  const std::vector<const EdgeState*>& inputs = actors_[id.actor].inputs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const EdgeState& input = *inputs[(channel.steps + i) % inputs.size()];
    const Inbox& inbox = channel.inputs[input.input].inbox;
    const bool is_available = inbox.empty() ? HasEnded(id, input) : input.schema.is_readable();
    if (!is_available || !MayComeNext(id, input)) continue;
    if (inbox.empty()) return StepInput{Kind::kEdgeEnd, input.input};
    if (const std::optional<uint32_t> source = NextSource(id, input)) {
      return StepInput{Kind::kOutput, input.input, *source};
    }
  }
  return std::nullopt;
}

std::optional<StepInput> FlowControl::LoggedStep(ChannelId id) const {
  const ChannelState& channel = At(id);
  if (channel.steps >= channel.replay->steps.size()) return std::nullopt;
  return channel.replay->steps[channel.steps];
}

bool FlowControl::IsAvailable(ChannelId id, StepInput step) const {
  if (step.kind != Kind::kOutput && step.kind != Kind::kEdgeEnd) return true;
  const EdgeState& input = *actors_[id.actor].inputs[step.edge];
  if (step.kind == Kind::kEdgeEnd) return HasEnded(id, input);
  return input.schema.is_readable() && At(id).inputs[step.edge].inbox.HasFrom(step.number);
}

std::optional<StepInput> FlowControl::Peek(ChannelId id) const {
  if (const std::optional<StepInput> step = LoggedStep(id)) {
    return IsAvailable(id, *step) ? step : std::nullopt;
  }
  if (IsUnwanted(id.actor)) return StepInput{Kind::kAbandoned};
  if (!graph_.actors[id.actor].source) return PeekInputs(id);
  const ActorState& actor = actors_[id.actor];
  if (!At(id).own_items.empty()) return StepInput{Kind::kItem, 0, At(id).own_items.front()};
  const size_t peer = id.channel - hosted_[id.actor].first;
  if (peer >= actor.readers) return StepInput{Kind::kItemsEnd};
  if (!actor.items.empty()) return StepInput{Kind::kItem, 0, actor.items.front()};
  return actor.has_all_items ? std::optional(StepInput{Kind::kItemsEnd}) : std::nullopt;
}

bool FlowControl::HasQueuedInput(ChannelId id) const {
  return std::ranges::any_of(At(id).inputs,
                             [](const InputState& input) { return !input.inbox.empty(); });
}

std::string FlowControl::DescribeWait(ChannelId id) const {
  const Actor& actor = graph_.actors[id.actor];
  if (!HasStarted(id.actor)) {
    return actor.after.empty() ? "waits for lower stages"
                               : "waits for actor " + JoinText(actor.after);
  }
  if (actor.source) return "waits for work from the driver";
  std::vector<ActorId> sources;
  for (const EdgeState* input : actors_[id.actor].inputs) {
    if (MayComeNext(id, *input)) sources.push_back(input->edge.source);
  }
  return "waits for input from actor " + JoinText(sources, " or ");
}

void FlowControl::GrantItems(ActorId actor, const std::vector<uint32_t>& items, bool are_last) {
  ActorState& state = actors_.at(actor);
  state.items.insert(state.items.end(), items.begin(), items.end());
  state.has_all_items = are_last;
  state.has_asked = false;
}

void FlowControl::TakeItem(ChannelId id, bool is_replayed) {
  ++items_taken_;
  ActorState& actor = actors_[id.actor];
  if (!At(id).own_items.empty()) return At(id).own_items.pop_front();
  // On a cluster a replayed item comes from the log, and was never granted.
  if (is_replayed && remote_ != nullptr) return;
  actor.items.pop_front();
  // Ask for more while there is still an item for each channel, so that none has to wait.
  if (actor.has_all_items || actor.has_asked) return;
  if (actor.items.size() > actor.channels.size() + graph_.actors[id.actor].ItemsAhead()) return;
  actor.has_asked = true;
  remote_->AskForItems(id.actor);
}

StepData FlowControl::Take(ChannelId id, StepInput step) {
  ChannelState& channel = At(id);
  const bool is_replayed = channel.steps < channel.replay->steps.size();
  ++channel.steps;
  if (is_replayed) ++steps_replayed_;
  StepData data{step};
  if (step.kind == Kind::kItem) {
    TakeItem(id, is_replayed);
    const auto described = actors_[id.actor].described.extract(step.number);
    if (described) data.item = described.mapped();
  } else if (step.kind == Kind::kOutput) {
    data.output = channel.inputs[step.edge].inbox.Take(step.number);
    if (!data.output.is_spilled()) queued_.Resize(queued_.bytes() - data.output.bytes);
  } else if (step.kind == Kind::kEdgeEnd) {
    channel.inputs[step.edge].has_ended = true;
  }
  return data;
}

FlowControl::Room FlowControl::RoomFor(const RoutedOutput& routed) const {
  const EdgeState& edge = edges_[routed.edge];
  const ChannelId consumer{edge.consumer, routed.target};
  if (At(consumer).is_finished) return Room::kClosed;
  const InputState& input = At(consumer).inputs[edge.input];
  const auto skipped = input.skipped.find(routed.source);
  if (skipped != input.skipped.end() && routed.sequence < skipped->second) return Room::kClosed;
  const int shard = graph_.ShardOf({edge.edge.source, routed.source});
  const bool follows_open_shard = !input.open_shards.empty() && *input.open_shards.begin() < shard;
  if (edge.edge.concatenates && follows_open_shard) return Room::kFull;
  if (routed.output.is_spilled()) return Room::kFree;
  if (edge.edge.is_ordered()) return RoomInOrder(routed);
  const size_t capacity = IsOverdrawn(*run_.memory) ? 0 : run_.settings.queue_bytes;
  if (input.inbox.HasRoom(routed.output.bytes, capacity)) return Room::kFree;
  // The inbox is full. The producer may wait only if the consumer's next step can take from it.
  if (!HasStarted(edge.consumer) || !edge.schema.is_readable()) return Room::kOverflow;
  const std::optional<StepInput> next = LoggedStep(consumer);
  const bool takes_from_here = next ? next->kind == Kind::kOutput && next->edge == edge.input &&
                                          input.inbox.HasFrom(next->number)
                                    : MayComeNext(consumer, edge);
  return takes_from_here ? Room::kFull : Room::kOverflow;
}

// On an ordered edge the limit is for each source channel, summed over its targets: it may run two
// queues' worth ahead. A target that has nothing from that source always gets the output, since its
// merge may be waiting for it.
FlowControl::Room FlowControl::RoomInOrder(const RoutedOutput& routed) const {
  const EdgeState& edge = edges_[routed.edge];
  const ChannelId consumer{edge.consumer, routed.target};
  const Inbox& inbox = At(consumer).inputs[edge.input].inbox;
  size_t ahead = routed.output.bytes;
  for (const ChannelState& channel : actors_[edge.consumer].channels) {
    ahead += channel.inputs[edge.input].inbox.BytesFrom(routed.source);
  }
  if (ahead / 2 <= run_.settings.queue_bytes || !inbox.HasFrom(routed.source)) return Room::kFree;
  if (overflows_[routed.edge].left > 0 || !HasStarted(edge.consumer) ||
      !edge.schema.is_readable()) {
    return Room::kOverflow;
  }
  const int shard = graph_.ShardOf({edge.edge.source, routed.source});
  const std::optional<StepInput> logged = LoggedStep(consumer);
  if (logged) return IsAvailable(consumer, *logged) ? Room::kFull : Room::kOverflow;
  // The channels of a remote shard share one receive queue. If the merge wants another of them,
  // this output would keep that one's from arriving.
  const std::optional<int> wanted = At(consumer).wanted_input.sources[edge.input];
  const bool is_in_the_way = wanted && !hosted_[edge.edge.source].Has(routed.source) &&
                             graph_.ShardOf({edge.edge.source, *wanted}) == shard &&
                             !inbox.HasFrom(*wanted) && MayComeNext(consumer, edge);
  return is_in_the_way ? Room::kOverflow : Room::kFull;
}

bool FlowControl::AllowOverflow(const RoutedOutput& routed) {
  if (!edges_[routed.edge].edge.is_ordered() || RoomFor(routed) != Room::kFull) return false;
  constexpr size_t kMinBytes = size_t{1} << 16;
  constexpr size_t kMaxBytes = size_t{1} << 28;
  Overflow& overflow = overflows_[routed.edge];
  overflow.allowed = std::clamp(2 * overflow.allowed, kMinBytes, kMaxBytes);
  overflow.left = overflow.allowed;
  return true;
}

void FlowControl::Deliver(RoutedOutput routed) {
  const EdgeState& edge = edges_[routed.edge];
  size_t& overflow = overflows_[routed.edge].left;
  if (routed.output.is_spilled()) overflow -= std::min(overflow, routed.output.bytes);
  actors_[edge.consumer].bytes_received += routed.output.bytes;
  if (!routed.output.is_spilled()) queued_.Resize(queued_.bytes() + routed.output.bytes);
  Inbox& inbox = At({edge.consumer, routed.target}).inputs[edge.input].inbox;
  inbox.Add(routed.source, std::move(routed.output));
}

void FlowControl::EndShard(size_t edge, int source, int target) {
  const EdgeState& state = edges_[edge];
  InputState& input = At({state.consumer, target}).inputs[state.input];
  const int shard = graph_.ShardOf({state.edge.source, source});
  input.open_shards.erase(shard);
  if (shard >= graph_.shards) input.ended_tasks.insert(shard);
}

std::vector<Inbox> FlowControl::Finish(ChannelId id) {
  ChannelState& channel = At(id);
  channel.is_finished = true;
  std::vector<Inbox> unread;
  for (InputState& input : channel.inputs) {
    queued_.Resize(queued_.bytes() - input.inbox.bytes());
    unread.push_back(std::exchange(input.inbox, {}));
  }
  ActorState& actor = actors_[id.actor];
  --actor.unfinished;
  if (actor.unfinished == 0) FinishHostedChannels(id.actor);
  return unread;
}

// Starts the actors that waited for this one's channels here, and ends its edges.
void FlowControl::FinishHostedChannels(ActorId id) {
  const ActorState& actor = actors_[id];
  for (const ActorId follower : actor.followers) --actors_[follower].waits_for;
  for (const size_t edge : actor.outputs) {
    const ChannelRange targets = hosted_[edges_[edge].consumer];
    for (int target = targets.first; target < targets.end; ++target) {
      EndShard(edge, hosted_[id].first, target);
    }
    if (remote_ == nullptr) edges_[edge].schema.Settle(edges_[edge].schema.learnt().schema);
  }
  if (remote_ != nullptr) {
    remote_->EndOutputs(id);
  } else {
    NoteFinished(id);
  }
}

void FlowControl::NoteFinished(ActorId actor, size_t extra_tasks) {
  if (actors_.at(actor).is_finished) return;
  actors_[actor].is_finished = true;
  actors_[actor].extra_tasks = extra_tasks;
  for (const ActorId reader : actors_[actor].later_stages) --actors_[reader].waits_for;
}

}  // namespace tammar::internal

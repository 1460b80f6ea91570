#include "runtime/traffic.h"

#include <algorithm>

namespace tammar::internal {

using Kind = StepInput::Kind;

Traffic::Traffic(const Graph& graph, std::deque<EdgeState>& edges, RunContext& run,
                 const Lineage* replay)
    : graph_(graph),
      edges_(edges),
      run_(run),
      replay_(replay),
      actors_(graph.actors.size()),
      queued_(*run.memory, queue_meter_) {
  for (const EdgeState& edge : edges) {
    actors_[edge.consumer].inputs.push_back(&edge);
    actors_[edge.edge.source].consumers.push_back(edge.consumer);
  }
  for (ActorId id = 0; id < static_cast<ActorId>(actors_.size()); ++id) SetUp(id);
}

void Traffic::SetUp(ActorId id) {
  const Actor& actor = graph_.actors[id];
  ActorState& state = actors_[id];
  state.unfinished = actor.channels;
  state.channels.resize(actor.channels);
  for (ChannelState& channel : state.channels) {
    channel.inboxes.resize(actor.inputs.size());
    channel.has_ended.resize(actor.inputs.size());
  }
  for (ActorId other = 0; other < static_cast<ActorId>(actors_.size()); ++other) {
    if ((actor.source && graph_.actors[other].stage < actor.stage) ||
        std::ranges::count(actor.after, other) > 0) {
      actors_[other].waiters.push_back(id);
      ++state.waits_for;
    }
  }
  if (!actor.source) return;
  items_ += actor.source->items();
  for (size_t item = 0; item < actor.source->items(); ++item) {
    const std::optional<int> owner = actor.source->ChannelOf(item);
    if (!owner) break;
    state.channels.at(*owner).own_items.push_back(item);
    ++state.next_item;
  }
}

bool Traffic::IsUnwanted(ActorId actor) const {
  const std::vector<ActorId>& consumers = actors_[actor].consumers;
  return !consumers.empty() &&
         std::ranges::all_of(consumers, [&](ActorId id) { return actors_[id].unfinished == 0; });
}

bool Traffic::SourceHasFinished(const EdgeState& input) const {
  return actors_[input.edge.source].unfinished == 0;
}

bool Traffic::IsReadable(const EdgeState& input) const {
  return input.schema.is_settled() || SourceHasFinished(input);
}

bool Traffic::MayComeNext(ChannelId id, const EdgeState& input) const {
  const ChannelState& channel = At(id);
  if (channel.has_ended[input.input]) return false;
  if (channel.wanted_stream) return *channel.wanted_stream == input.edge.stream;
  const auto stage = [&](const EdgeState& edge) { return graph_.actors[edge.edge.source].stage; };
  return std::ranges::none_of(actors_[id.actor].inputs, [&](const EdgeState* other) {
    return !channel.has_ended[other->input] && stage(*other) < stage(input);
  });
}

std::optional<StepInput> Traffic::PeekInputs(ChannelId id) const {
  const ChannelState& channel = At(id);
  const std::vector<const EdgeState*>& inputs = actors_[id.actor].inputs;
  for (size_t turn = 0; turn < inputs.size(); ++turn) {
    const EdgeState& input = *inputs[(channel.steps + turn) % inputs.size()];
    const Inbox& inbox = channel.inboxes[input.input];
    const bool is_available = inbox.empty() ? SourceHasFinished(input) : IsReadable(input);
    if (!is_available || !MayComeNext(id, input)) continue;
    if (inbox.empty()) return StepInput{Kind::kEdgeEnd, input.input};
    return StepInput{Kind::kOutput, input.input, inbox.oldest_source()};
  }
  return std::nullopt;
}

std::optional<StepInput> Traffic::LoggedStep(ChannelId id) const {
  const std::vector<StepInput>& steps = (*replay_)[id.actor][id.channel].steps;
  if (At(id).steps >= steps.size()) return std::nullopt;
  return steps[At(id).steps];
}

bool Traffic::IsAvailable(ChannelId id, StepInput step) const {
  if (step.kind != Kind::kOutput && step.kind != Kind::kEdgeEnd) return true;
  const EdgeState& input = *actors_[id.actor].inputs[step.edge];
  const Inbox& inbox = At(id).inboxes[step.edge];
  return step.kind == Kind::kOutput ? IsReadable(input) && inbox.HasFrom(step.number)
                                    : SourceHasFinished(input) && inbox.empty();
}

std::optional<StepInput> Traffic::Peek(ChannelId id) const {
  if (replay_ != nullptr) {
    const std::optional<StepInput> step = LoggedStep(id);
    return step && IsAvailable(id, *step) ? step : std::nullopt;
  }
  if (IsUnwanted(id.actor)) return StepInput{Kind::kAbandoned};
  const SourceSpecPtr& source = graph_.actors[id.actor].source;
  if (!source) return PeekInputs(id);
  if (!At(id).own_items.empty()) return StepInput{Kind::kItem, 0, At(id).own_items.front()};
  const size_t next = actors_[id.actor].next_item;
  if (next < source->items()) return StepInput{Kind::kItem, 0, static_cast<uint32_t>(next)};
  return StepInput{Kind::kItemsEnd};
}

Delivery Traffic::Take(ChannelId id, StepInput step) {
  ChannelState& channel = At(id);
  Delivery delivery{step};
  ++channel.steps;
  if (step.kind == Kind::kItem) {
    ++items_taken_;
    if (channel.own_items.empty()) {
      ++actors_[id.actor].next_item;
    } else {
      channel.own_items.pop_front();
    }
  } else if (step.kind == Kind::kOutput) {
    delivery.output = channel.inboxes[step.edge].Take(step.number);
    if (!delivery.output.spilled) queued_.Resize(queued_.bytes() - delivery.output.bytes);
  } else if (step.kind == Kind::kEdgeEnd) {
    channel.has_ended[step.edge] = true;
  }
  return delivery;
}

Traffic::Room Traffic::RoomFor(const Parcel& parcel) const {
  const EdgeState& edge = edges_[parcel.edge];
  const ChannelId consumer{edge.consumer, parcel.target};
  const ChannelState& channel = At(consumer);
  if (channel.is_finished) return Room::kClosed;
  const Inbox& inbox = channel.inboxes[edge.input];
  if (parcel.output.spilled || inbox.HasRoom(parcel.output.bytes, run_.settings.queue_bytes)) {
    return Room::kFree;
  }
  if (!HasStarted(edge.consumer) || !IsReadable(edge)) return Room::kOverflow;
  if (replay_ == nullptr) return MayComeNext(consumer, edge) ? Room::kFull : Room::kOverflow;
  const std::optional<StepInput> next = LoggedStep(consumer);
  const bool takes_from_here = next && next->kind == Kind::kOutput && next->edge == edge.input &&
                               inbox.HasFrom(next->number);
  return takes_from_here ? Room::kFull : Room::kOverflow;
}

void Traffic::Deliver(int source_channel, Parcel parcel) {
  const EdgeState& edge = edges_[parcel.edge];
  bytes_shuffled_ += parcel.output.bytes;
  if (!parcel.output.spilled) queued_.Resize(queued_.bytes() + parcel.output.bytes);
  At({edge.consumer, parcel.target})
      .inboxes[edge.input]
      .Add(source_channel, std::move(parcel.output));
}

std::vector<Inbox> Traffic::Finish(ChannelId id) {
  ChannelState& channel = At(id);
  channel.is_finished = true;
  for (const Inbox& inbox : channel.inboxes) queued_.Resize(queued_.bytes() - inbox.bytes());
  if (--actors_[id.actor].unfinished == 0) {
    for (const ActorId waiter : actors_[id.actor].waiters) --actors_[waiter].waits_for;
  }
  return std::move(channel.inboxes);
}

}  // namespace tammar::internal

// The tracker's records: the lineage, the milestones and the leases of work items.
#include "cluster/query_tracker.h"

#include <algorithm>
#include <numeric>

namespace tammar::internal {

QueryTracker::QueryTracker(const Graph& graph)
    : graph_(graph),
      is_intermediate_(graph.actors.size()),
      groups_(graph.ColocationGroups()),
      members_(graph.actors.size()),
      shard_states_(graph.actors.size(), std::vector<ShardState>(graph.shards)),
      pools_(graph.actors.size()),
      exchanges_(graph) {
  for (const auto& [edge, consumer] : graph.Edges()) {
    edges_.push_back({edge->source, consumer});
    is_intermediate_[edge->source] = true;
  }
  types_.resize(edges_.size());
  for (ActorId id = 0; id < std::ssize(graph.actors); ++id) {
    for (const ActorId other : graph.actors[id].after) is_intermediate_[other] = true;
    members_[groups_[id]].push_back(id);
    if (!LeasesItems(id)) continue;
    pools_[id].free.resize(graph.actors[id].source->items());
    std::iota(pools_[id].free.begin(), pools_[id].free.end(), 0);
  }
}

const FragmentPlacement* QueryTracker::OwnerOf(ChannelId id) const {
  const std::optional<FragmentId> owner = shard_states_.at(id.actor).at(graph_.ShardOf(id)).owner;
  return owner ? &fragments_.at(*owner) : nullptr;
}

bool QueryTracker::LeasesItems(ActorId actor) const {
  const SourceSpecPtr& source = graph_.actors[actor].source;
  return source && source->items() > 0 && !source->ChannelOf(0);
}

bool QueryTracker::IsComplete() const {
  for (ActorId id = 0; id < std::ssize(graph_.actors); ++id) {
    const bool is_store = graph_.actors[id].place == Actor::Place::kStore;
    for (int shard = 0; shard < graph_.shards && !is_intermediate_[id]; ++shard) {
      const ShardState& state = shard_states_[id][shard];
      // The result of a store is the rows that its owner holds, so it needs a live one.
      const bool is_done = state.has_finished && (!is_store || (state.owner && state.running == 0));
      if (Exists({id, shard}) && !is_done) return false;
    }
  }
  return true;
}

Progress QueryTracker::progress() const {
  Progress progress{items_logged_};
  for (ActorId id = 0; id < std::ssize(graph_.actors); ++id) {
    const SourceSpecPtr& source = graph_.actors[id].source;
    progress.total += source ? source->items() : 0;
    progress.done += pools_[id].leased.size();
  }
  return progress;
}

Milestones QueryTracker::Record(FragmentId fragment, JournalPage page) {
  Milestones reached;
  for (auto& [edge, types] : page.types) {
    types_.at(edge).Merge(std::move(types));
    if (types_[edge].is_complete()) SettleTypes(edge, reached);
  }
  for (auto& [id, statistics] : page.statistics) {
    if (const auto planned = exchanges_.Record(id, std::move(statistics))) {
      milestones_.plans.insert(*planned);
      reached.plans.insert(*planned);
    }
  }
  for (auto& [id, added] : page.lineage) RecordChannel(fragment, id, std::move(added), reached);
  return reached;
}

void QueryTracker::RecordChannel(FragmentId fragment, ChannelId id, ChannelLineage added,
                                 Milestones& reached) {
  const Actor& actor = graph_.actors.at(id.actor);
  const int shard = graph_.ShardOf(id);
  ShardState& state = shard_states_[id.actor].at(shard);
  TAMMAR_CHECK(state.owner == fragment);
  for (const StepInput& step : added.steps) {
    if (step.kind == StepInput::Kind::kItem) {
      pools_[id.actor].leased.erase(step.number);
      ++items_logged_;
    } else if (step.kind == StepInput::Kind::kOutput && actor.place == Actor::Place::kDriver) {
      ++taken_by_driver_[{actor.inputs.at(step.edge).source, static_cast<int>(step.number)}];
    }
  }
  const bool finishes_channel = added.is_finished;
  lineage_bytes_ += added.Bytes();
  lineage_[id].Append(std::move(added));
  if (!finishes_channel) return;
  --state.running;
  if (actor.source &&
      CountEnds(id.actor, {id.channel, id.channel + 1}, StepInput::Kind::kItemsEnd) == 0) {
    pools_[id.actor].is_abandoned = true;
  }
  if (state.running > 0) return;
  state.takes_items = false;
  state.has_finished = true;
  if (!actor.runs_in_tasks) return FinishIfOver(id.actor, reached);
  if (actor.source && FeedsDriver(id.actor)) retiring_.insert({id.actor, shard});
  for (const ActorId member : members_[groups_[id.actor]]) FinishIfOver(member, reached);
}

bool QueryTracker::FeedsDriver(ActorId actor) const {
  return std::ranges::any_of(edges_, [&](const auto& edge) {
    return groups_[edge.source] == groups_[actor] &&
           graph_.actors[edge.consumer].place == Actor::Place::kDriver;
  });
}

bool QueryTracker::HaveAllFinished(ActorId actor) const {
  for (int shard = 0; shard < ShardsOf(actor); ++shard) {
    if (!shard_states_[actor][shard].has_finished && Exists({actor, shard})) return false;
  }
  return true;
}

// Announces the actor's end if all its shards have finished, and no task can add another.
void QueryTracker::FinishIfOver(ActorId actor, Milestones& reached) {
  if (milestones_.finished.contains(actor) || !HaveAllFinished(actor)) return;
  for (const ActorId reader : members_[groups_[actor]]) {
    // Until the group's reader has ended, there may be more tasks.
    if (HasTasks(reader) && !(AreTasksOver(reader) && HaveAllFinished(reader))) return;
  }
  TAMMAR_CHECK(AreTasksOver(actor));
  const size_t extra_tasks = ShardsOf(actor) - graph_.shards;
  reached.finished[actor] = extra_tasks;
  milestones_.finished[actor] = extra_tasks;
  for (size_t edge = 0; edge < edges_.size(); ++edge) {
    if (edges_[edge].source == actor) SettleTypes(edge, reached);
  }
}

void QueryTracker::SettleTypes(size_t edge, Milestones& reached) {
  if (milestones_.types.contains(edge)) return;
  milestones_.types[edge] = types_[edge].schema;
  reached.types[edge] = types_[edge].schema;
}

// Counts the channels whose last logged step is of the kind `end`.
int QueryTracker::CountEnds(ActorId actor, ChannelRange channels, StepInput::Kind end) const {
  int count = 0;
  for (ChannelId id{actor, channels.first}; id.channel < channels.end; ++id.channel) {
    const auto found = lineage_.find(id);
    if (found == lineage_.end() || found->second.steps.empty()) continue;
    count += found->second.steps.back().kind == end ? 1 : 0;
  }
  return count;
}

bool QueryTracker::MayLease(FragmentId fragment, ActorId actor) {
  const FragmentPlacement& place = fragments_.at(fragment);
  ShardState& asking = shard_states_.at(actor)[place.shard];
  if (!asking.first_asked_at) asking.first_asked_at = now_;
  if (!pools_[actor].first_asked_at) pools_[actor].first_asked_at = now_;
  const auto goes_first = [&](const ShardState& state) {
    // Outside a task, a replay that has had its last item may wait for the other shards, as for the
    // plan of an exchange. To hold those back for its sake would be a deadlock.
    const bool needs_no_other = state.takes_items || graph_.actors[actor].runs_in_tasks;
    return needs_no_other && state.is_replay && state.running > 0 && !state.first_asked_at &&
           fragments_.at(*state.owner).address == place.address;
  };
  return pools_[actor].free.empty() || std::ranges::none_of(shard_states_[actor], goes_first);
}

// How many items to lease to a shard of so many channels. Leases shrink as the pool does, so that
// the workers finish together.
size_t QueryTracker::LeaseSize(ActorId actor, int channels) const {
  constexpr size_t kMaxPerChannel = 8;
  // The free items should last for this many more leases to every channel.
  constexpr size_t kLeasesLeft = 4;
  // User code may be slow, and a task cannot end in the middle of a lease, so its leases are small.
  constexpr size_t kLeasesLeftWithUserCode = 16;
  const Actor& reader = graph_.actors[actor];
  const size_t free_items = pools_[actor].free.size();
  const bool may_be_slow = reader.runs_in_tasks && reader.task_rules.runs_user_code;
  const size_t leases_left = may_be_slow ? kLeasesLeftWithUserCode : kLeasesLeft;
  const size_t takers = std::max(reader.channels, ShardsTaking(actor) * channels);
  const size_t per_channel =
      std::clamp<size_t>(free_items / (leases_left * takers), 1, kMaxPerChannel);
  const size_t to_prefetch = std::min(reader.ItemsAhead(), free_items / graph_.shards / 2);
  return std::max(channels * per_channel, to_prefetch);
}

Items QueryTracker::Lease(FragmentId fragment, ActorId actor, size_t least) {
  const Actor& reader = graph_.actors[actor];
  const int shard = fragments_.at(fragment).shard;
  ItemPool& pool = pools_.at(actor);
  ShardState& state = shard_states_[actor][shard];
  const ChannelRange channels = graph_.ChannelsOf(actor, shard);
  // A replay of channels that have logged their end takes nothing more.
  const int ended = CountEnds(actor, channels, StepInput::Kind::kItemsEnd) +
                    CountEnds(actor, channels, StepInput::Kind::kAbandoned);
  const bool ends_task = reader.runs_in_tasks && least == 0 && ShouldEndTask(actor, shard);
  if (ended == channels.size() || state.has_finished || ends_task) {
    state.takes_items = false;
    return {fragment, actor, {}, true};
  }
  const size_t count = std::max(LeaseSize(actor, channels.size()),
                                std::min(least, reader.source->items() / graph_.shards));
  Items items{fragment, actor};
  while (!pool.free.empty() && items.items.size() < count) {
    items.items.push_back(pool.free.front());
    pool.leased[pool.free.front()] = fragment;
    pool.free.pop_front();
  }
  items.are_last = pool.free.empty();
  state.takes_items = !items.are_last;
  items.described = Describe(actor, items.items);
  return items;
}

// How many shards are taking the reader's items. Only extra tasks can raise that above the planned
// number, so without any it skips the count and returns 0.
int QueryTracker::ShardsTaking(ActorId actor) const {
  if (ShardsOf(actor) == graph_.shards) return 0;
  return static_cast<int>(std::ranges::count_if(shard_states_[actor], &ShardState::takes_items));
}

DescribedItems QueryTracker::Describe(ActorId actor, const std::vector<uint32_t>& items) const {
  const std::vector<WorkItemPtr> described = graph_.actors[actor].source->DescribeItems(items);
  DescribedItems by_number;
  for (size_t i = 0; i < described.size(); ++i) by_number[items[i]] = described[i];
  return by_number;
}

// Describes the items that the fragment reads without a lease: those that its channels own, and
// those that it replays.
void QueryTracker::DescribeItemsOf(Launch& launch) const {
  for (const ActorId actor : launch.fragment.actors) {
    const SourceSpecPtr& source = graph_.actors[actor].source;
    if (!source) continue;
    const ChannelRange channels = graph_.ChannelsOf(actor, launch.fragment.shard);
    std::vector<uint32_t> items;
    for (uint32_t item = 0; !LeasesItems(actor) && item < source->items(); ++item) {
      if (channels.Has(source->ChannelOf(item).value())) items.push_back(item);
    }
    for (const auto& [id, replay] : launch.replay) {
      for (const StepInput& step : replay.steps) {
        if (id.actor == actor && step.kind == StepInput::Kind::kItem) items.push_back(step.number);
      }
    }
    launch.items[actor] = Describe(actor, items);
  }
}

void QueryTracker::Lose(FragmentId fragment) {
  const FragmentPlacement& place = fragments_.at(fragment);
  for (const ActorId actor : place.actors) {
    shard_states_[actor][place.shard].owner.reset();
    shard_states_[actor][place.shard].running = 0;
    shard_states_[actor][place.shard].takes_items = false;
    ItemPool& pool = pools_[actor];
    for (const auto& [item, holder] : pool.leased) {
      if (holder == fragment) pool.free.push_back(item);
    }
    std::erase_if(pool.leased, [&](const auto& lease) { return lease.second == fragment; });
    std::ranges::sort(pool.free);
  }
  for (const ActorId actor : place.actors) {
    if (HasTasks(actor) && !MayHaveBeenSeen(actor, place.shard)) DiscardTask(actor, place.shard);
  }
  fragments_.erase(fragment);
}

}  // namespace tammar::internal

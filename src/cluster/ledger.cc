// The ledger's records. placement.cc decides where channels run, and tasks.cc for how long.
#include "cluster/ledger.h"

#include <algorithm>
#include <numeric>

#include "cluster/part.h"

namespace tammar::internal {

Ledger::Ledger(const Graph& graph)
    : graph_(graph),
      edges_(EdgeEnds(graph)),
      is_means_(graph.actors.size()),
      groups_(graph.Groups()),
      members_(graph.actors.size()),
      cells_(graph.actors.size(), std::vector<Cell>(graph.shards)),
      pools_(graph.actors.size()),
      types_(edges_.size()),
      exchanges_(graph) {
  for (const auto& [source, consumer] : edges_) is_means_[source] = true;
  for (ActorId id = 0; id < std::ssize(graph.actors); ++id) {
    for (const ActorId other : graph.actors[id].after) is_means_[other] = true;
    members_[groups_[id]].push_back(id);
    if (!DealsItems(id)) continue;
    pools_[id].free.resize(graph.actors[id].source->items());
    std::iota(pools_[id].free.begin(), pools_[id].free.end(), 0);
  }
}

const PartPlace* Ledger::OwnerOf(ChannelId id) const {
  const std::optional<PartId> owner = cells_.at(id.actor).at(graph_.ShardOf(id)).owner;
  return owner ? &parts_.at(*owner) : nullptr;
}

bool Ledger::DealsItems(ActorId actor) const {
  const SourceSpecPtr& source = graph_.actors[actor].source;
  return source && source->items() > 0 && !source->ChannelOf(0);
}

bool Ledger::IsComplete() const {
  for (ActorId id = 0; id < std::ssize(graph_.actors); ++id) {
    const bool is_store = graph_.actors[id].place == Actor::Place::kStore;
    for (int shard = 0; shard < graph_.shards && !is_means_[id]; ++shard) {
      const Cell& cell = cells_[id][shard];
      const bool is_done = cell.has_finished && (!is_store || (cell.owner && cell.running == 0));
      if (Exists({id, shard}) && !is_done) return false;
    }
  }
  return true;
}

Progress Ledger::progress() const {
  Progress progress{items_logged_};
  for (ActorId id = 0; id < std::ssize(graph_.actors); ++id) {
    const SourceSpecPtr& source = graph_.actors[id].source;
    progress.total += source ? source->items() : 0;
    progress.done += pools_[id].leased.size();
  }
  return progress;
}

Milestones Ledger::Record(PartId part, JournalPage page) {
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
  for (auto& [id, added] : page.lineage) RecordChannel(part, id, std::move(added), reached);
  return reached;
}

void Ledger::RecordChannel(PartId part, ChannelId id, ChannelLineage added, Milestones& reached) {
  const Actor& actor = graph_.actors.at(id.actor);
  const int shard = graph_.ShardOf(id);
  Cell& cell = cells_[id.actor].at(shard);
  TAMMAR_CHECK(cell.owner == part);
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
  --cell.running;
  if (actor.source &&
      CountEnds(id.actor, {id.channel, id.channel + 1}, StepInput::Kind::kItemsEnd) == 0) {
    pools_[id.actor].is_abandoned = true;
  }
  if (cell.running > 0) return;
  cell.takes_items = false;
  cell.has_finished = true;
  if (!actor.runs_in_tasks) return FinishIfOver(id.actor, reached);
  if (actor.source && FeedsDriver(id.actor)) retiring_.emplace(id.actor, shard);
  for (const ActorId member : members_[groups_[id.actor]]) FinishIfOver(member, reached);
}

bool Ledger::FeedsDriver(ActorId actor) const {
  return std::ranges::any_of(edges_, [&](const auto& edge) {
    return groups_[edge.first] == groups_[actor] &&
           graph_.actors[edge.second].place == Actor::Place::kDriver;
  });
}

bool Ledger::HaveAllFinished(ActorId actor) const {
  for (int shard = 0; shard < ShardsOf(actor); ++shard) {
    if (!cells_[actor][shard].has_finished && Exists({actor, shard})) return false;
  }
  return true;
}

void Ledger::FinishIfOver(ActorId actor, Milestones& reached) {
  if (milestones_.finished.contains(actor) || !HaveAllFinished(actor)) return;
  for (const ActorId reader : members_[groups_[actor]]) {
    // Until then there may be further tasks.
    if (HasTasks(reader) && !(AreTasksOver(reader) && HaveAllFinished(reader))) return;
  }
  TAMMAR_CHECK(AreTasksOver(actor));
  const size_t further_tasks = ShardsOf(actor) - graph_.shards;
  reached.finished[actor] = further_tasks;
  milestones_.finished[actor] = further_tasks;
  for (size_t edge = 0; edge < edges_.size(); ++edge) {
    if (edges_[edge].first == actor) SettleTypes(edge, reached);
  }
}

void Ledger::SettleTypes(size_t edge, Milestones& reached) {
  if (milestones_.types.contains(edge)) return;
  milestones_.types[edge] = types_[edge].schema;
  reached.types[edge] = types_[edge].schema;
}

int Ledger::CountEnds(ActorId actor, ChannelRange channels, StepInput::Kind end) const {
  int count = 0;
  for (ChannelId id{actor, channels.first}; id.channel < channels.end; ++id.channel) {
    const auto found = lineage_.find(id);
    if (found == lineage_.end() || found->second.steps.empty()) continue;
    count += found->second.steps.back().kind == end ? 1 : 0;
  }
  return count;
}

bool Ledger::MayLease(PartId part, ActorId actor) {
  const PartPlace& place = parts_.at(part);
  Cell& asking = cells_.at(actor)[place.shard];
  if (!asking.first_asked_at) asking.first_asked_at = now_;
  if (!pools_[actor].first_asked_at) pools_[actor].first_asked_at = now_;
  const auto goes_first = [&](const Cell& cell) {
    // Outside a task, channels that have had their last item may wait for the other shards, as for
    // the plan of an exchange. To hold those back for them would be a deadlock.
    const bool needs_no_other = cell.takes_items || graph_.actors[actor].runs_in_tasks;
    return needs_no_other && cell.is_replay && cell.running > 0 && !cell.first_asked_at &&
           parts_.at(*cell.owner).address == place.address;
  };
  return pools_[actor].free.empty() || std::ranges::none_of(cells_[actor], goes_first);
}

// Leases shrink as the pool does, so that the workers finish together.
Items Ledger::Lease(PartId part, ActorId actor, size_t least) {
  constexpr size_t kMostPerChannel = 8;
  const Actor& reader = graph_.actors[actor];
  const int shard = parts_.at(part).shard;
  Pool& pool = pools_.at(actor);
  Cell& cell = cells_[actor][shard];
  const ChannelRange channels = graph_.ChannelsOf(actor, shard);
  // A replay of channels that have logged their end takes nothing more.
  const int ended = CountEnds(actor, channels, StepInput::Kind::kItemsEnd) +
                    CountEnds(actor, channels, StepInput::Kind::kAbandoned);
  const bool ends_task = reader.runs_in_tasks && least == 0 && ShouldEndTask(actor, shard);
  if (ended == channels.size() || cell.has_finished || ends_task) {
    cell.takes_items = false;
    return {part, actor, {}, true};
  }
  // User code may be slow, and a task cannot end in the middle of a lease.
  const size_t leases_left = reader.runs_in_tasks && reader.task_rules.runs_user_code ? 16 : 4;
  const size_t takers = std::max(reader.channels, ShardsTaking(actor) * channels.size());
  const size_t share = pool.free.size() / (leases_left * takers);
  const size_t count =
      std::max({channels.size() * std::clamp<size_t>(share, 1, kMostPerChannel),
                std::min(least, reader.source->items() / graph_.shards),
                std::min(reader.ItemsAhead(), pool.free.size() / graph_.shards / 2)});
  Items items{part, actor};
  while (!pool.free.empty() && items.items.size() < count) {
    items.items.push_back(pool.free.front());
    pool.leased[pool.free.front()] = part;
    pool.free.pop_front();
  }
  items.are_last = pool.free.empty();
  cell.takes_items = !items.are_last;
  items.described = Describe(actor, items.items);
  return items;
}

// Only tasks can outnumber the graph's shards.
int Ledger::ShardsTaking(ActorId actor) const {
  if (ShardsOf(actor) == graph_.shards) return 0;
  return static_cast<int>(std::ranges::count_if(cells_[actor], &Cell::takes_items));
}

DescribedItems Ledger::Describe(ActorId actor, const std::vector<uint32_t>& items) const {
  const std::vector<WorkItemPtr> described = graph_.actors[actor].source->DescribeItems(items);
  DescribedItems by_number;
  for (size_t i = 0; i < described.size(); ++i) by_number[items[i]] = described[i];
  return by_number;
}

void Ledger::DescribeItemsOf(Launch& launch) const {
  for (const ActorId actor : launch.part.actors) {
    const SourceSpecPtr& source = graph_.actors[actor].source;
    if (!source) continue;
    const ChannelRange channels = graph_.ChannelsOf(actor, launch.part.shard);
    std::vector<uint32_t> items;
    for (uint32_t item = 0; !DealsItems(actor) && item < source->items(); ++item) {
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

void Ledger::Lose(PartId part) {
  const PartPlace& place = parts_.at(part);
  for (const ActorId actor : place.actors) {
    cells_[actor][place.shard].owner.reset();
    cells_[actor][place.shard].running = 0;
    cells_[actor][place.shard].takes_items = false;
    Pool& pool = pools_[actor];
    std::erase_if(pool.leased, [&](const auto& lease) {
      if (lease.second == part) pool.free.push_back(lease.first);
      return lease.second == part;
    });
    std::ranges::sort(pool.free);
  }
  for (const ActorId actor : place.actors) {
    if (HasTasks(actor)) DiscardIfUnseen(actor, place.shard);
  }
  parts_.erase(part);
}

}  // namespace tammar::internal

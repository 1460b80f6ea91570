// The ledger's records. placement.cc decides where channels run.
#include "cluster/ledger.h"

#include <algorithm>
#include <numeric>

#include "cluster/part.h"

namespace tammar::internal {

Ledger::Ledger(const Graph& graph)
    : graph_(graph),
      edges_(EdgeEnds(graph)),
      is_means_(graph.actors.size()),
      groups_(graph.actors.size()),
      cells_(graph.actors.size(), std::vector<Cell>(graph.shards)),
      pools_(graph.actors.size()),
      types_(edges_.size()),
      exchanges_(graph) {
  std::iota(groups_.begin(), groups_.end(), 0);
  for (const auto& [source, consumer] : edges_) is_means_[source] = true;
  for (ActorId id = 0; id < std::ssize(graph.actors); ++id) {
    for (const ActorId other : graph.actors[id].after) {
      is_means_[other] = true;
      std::ranges::replace(groups_, ActorId{groups_[other]}, ActorId{groups_[id]});
    }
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
  const auto settle = [&](size_t edge) {
    if (milestones_.types.emplace(edge, types_[edge].schema).second) {
      reached.types[edge] = types_[edge].schema;
    }
  };
  for (auto& [edge, types] : page.types) {
    types_.at(edge).Merge(std::move(types));
    if (types_[edge].is_complete()) settle(edge);
  }
  for (auto& [id, statistics] : page.statistics) {
    if (const auto planned = exchanges_.Record(id, std::move(statistics))) {
      milestones_.plans.insert(*planned);
      reached.plans.insert(*planned);
    }
  }
  for (auto& [id, added] : page.lineage) {
    Cell& cell = cells_.at(id.actor).at(graph_.ShardOf(id));
    TAMMAR_CHECK(cell.owner == part);
    for (const StepInput& step : added.steps) {
      if (step.kind != StepInput::Kind::kItem) continue;
      pools_[id.actor].leased.erase(step.number);
      ++items_logged_;
    }
    const bool finishes_cell = added.is_finished && --cell.running == 0;
    lineage_[id].Append(std::move(added));
    if (!finishes_cell || std::exchange(cell.has_finished, true)) continue;
    int shard = 0;
    const auto is_over = [&](const Cell& c) {
      return !Exists({id.actor, shard++}) || c.has_finished;
    };
    if (!std::ranges::all_of(cells_[id.actor], is_over)) continue;
    const ChannelRange all{0, graph_.actors[id.actor].channels};
    if (CountEnds(id.actor, all, StepInput::Kind::kItemsEnd) == all.size()) {
      TAMMAR_CHECK(pools_[id.actor].free.empty() && pools_[id.actor].leased.empty());
    }
    reached.finished.push_back(id.actor);
    milestones_.finished.push_back(id.actor);
    for (size_t edge = 0; edge < edges_.size(); ++edge) {
      if (edges_[edge].first == id.actor) settle(edge);
    }
  }
  return reached;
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
  cells_.at(actor)[place.shard].has_asked_for_items = true;
  return pools_[actor].free.empty() || std::ranges::none_of(cells_[actor], [&](const Cell& cell) {
           return cell.is_replay && cell.running > 0 && !cell.has_asked_for_items &&
                  parts_.at(*cell.owner).address == place.address;
         });
}

// Leases shrink as the pool does, so that the workers finish together.
Items Ledger::Lease(PartId part, ActorId actor, size_t least) {
  constexpr size_t kMostPerChannel = 8;
  Pool& pool = pools_.at(actor);
  const size_t share = pool.free.size() / (4 * graph_.actors[actor].channels);
  const ChannelRange channels = graph_.ChannelsOf(actor, parts_.at(part).shard);
  // A replay of channels that have logged their end takes nothing more.
  if (CountEnds(actor, channels, StepInput::Kind::kItemsEnd) +
          CountEnds(actor, channels, StepInput::Kind::kAbandoned) ==
      channels.size()) {
    return {part, actor, {}, true};
  }
  const size_t count =
      std::max(channels.size() * std::clamp<size_t>(share, 1, kMostPerChannel),
               std::min(least, graph_.actors[actor].source->items() / graph_.shards));
  Items items{part, actor};
  while (!pool.free.empty() && items.items.size() < count) {
    items.items.push_back(pool.free.front());
    pool.leased[pool.free.front()] = part;
    pool.free.pop_front();
  }
  items.are_last = pool.free.empty();
  items.described = Describe(actor, items.items);
  return items;
}

DescribedItems Ledger::Describe(ActorId actor, const std::vector<uint32_t>& items) const {
  const std::vector<WorkItemPtr> described = graph_.actors[actor].source->DescribeItems(items);
  DescribedItems by_number;
  for (size_t i = 0; i < described.size(); ++i) by_number[items[i]] = described[i];
  return by_number;
}

void Ledger::DescribeReplayedItems(Launch& launch) const {
  for (const auto& [id, replay] : launch.replay) {
    std::vector<uint32_t> items;
    for (const StepInput& step : replay.steps) {
      if (step.kind == StepInput::Kind::kItem) items.push_back(step.number);
    }
    if (!items.empty()) launch.items[id.actor].merge(Describe(id.actor, items));
  }
}

void Ledger::Lose(PartId part) {
  const PartPlace& place = parts_.at(part);
  for (const ActorId actor : place.actors) {
    cells_[actor][place.shard].owner.reset();
    cells_[actor][place.shard].running = 0;
    Pool& pool = pools_[actor];
    std::erase_if(pool.leased, [&](const auto& lease) {
      if (lease.second == part) pool.free.push_back(lease.first);
      return lease.second == part;
    });
    std::ranges::sort(pool.free);
  }
  parts_.erase(part);
}

}  // namespace tammar::internal

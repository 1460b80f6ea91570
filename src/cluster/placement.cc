// Which channels must start, at first or after a loss, on which workers, and from what lineage.
#include <algorithm>

#include "cluster/ledger.h"

namespace tammar::internal {
namespace {

std::string_view HostOf(std::string_view address) { return address.substr(0, address.rfind(':')); }

}  // namespace

// Of a cell that has no owner.
bool Ledger::IsNeeded(CellId id, const std::set<CellId>& starting) const {
  const auto [actor, shard] = id;
  if (!cells_[actor][shard].has_finished) return true;
  if (graph_.actors[actor].place == Actor::Place::kStore) return true;
  for (const auto& [other, other_shard] : starting) {
    if (other_shard == shard && groups_[other] == groups_[actor]) return true;
  }
  for (const auto& [source, consumer] : edges_) {
    for (int to = 0; source == actor && to < graph_.shards; ++to) {
      if (cells_[consumer][to].running > 0 || starting.contains({consumer, to})) return true;
    }
  }
  return false;
}

std::set<Ledger::CellId> Ledger::CellsToStart() {
  std::set<CellId> starting;
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (CellId id{std::ssize(graph_.actors) - 1, 0}; id.first >= 0; --id.first) {
      for (id.second = 0; id.second < graph_.shards; ++id.second) {
        const Cell& cell = cells_[id.first][id.second];
        if (!Exists(id) || starting.contains(id)) continue;
        const auto feeds_a_start = [&](const std::pair<ActorId, ActorId>& edge) {
          return edge.first == id.first &&
                 std::ranges::count(starting, edge.second, &CellId::first) > 0;
        };
        if (cell.owner && cell.is_restored && std::ranges::any_of(edges_, feeds_a_start)) {
          Lose(*cell.owner);
          has_grown = true;
        }
        if (!cell.owner && IsNeeded(id, starting)) has_grown = starting.insert(id).second;
      }
    }
  }
  return starting;
}

// At first a shard is a worker. Later, groups go to whoever has the fewest channels running.
std::optional<std::string> Ledger::PickWorker(const std::vector<CellId>& group,
                                              const std::vector<Cluster::Member>& workers,
                                              const std::map<CellId, std::string>& picked) const {
  const auto [first, shard] = group.front();
  const Actor& actor = graph_.actors[first];
  if (actor.place == Actor::Place::kDriver) return "";
  std::vector<std::string> fitting;
  for (const Cluster::Member& worker : workers) {
    if (actor.tag.empty() || worker.tags.contains(actor.tag)) fitting.push_back(worker.address);
  }
  if (fitting.empty()) return std::nullopt;
  std::ranges::rotate(fitting, fitting.begin() + shard % std::ssize(fitting));
  const auto burden = [&](const std::string& address) {
    // Whether the other copy of a dataset is on this worker, or on its machine, and then its load.
    std::tuple<bool, bool, int> rank;
    const auto count = [&](CellId id, const std::string& holder, int running) {
      const bool is_twin = actor.place == Actor::Place::kStore && id.second == shard &&
                           graph_.actors[id.first].place == Actor::Place::kStore;
      std::get<0>(rank) |= is_twin && holder == address;
      std::get<1>(rank) |= is_twin && HostOf(holder) == HostOf(address);
      if (next_part_ > 0 && holder == address) std::get<2>(rank) += running;
    };
    for (const auto& [id, part] : parts_) {
      for (const ActorId other : part.actors) {
        count({other, part.shard}, part.address, cells_[other][part.shard].running);
      }
    }
    for (const auto& [id, to] : picked)
      count(id, to, graph_.ChannelsOf(id.first, id.second).size());
    return rank;
  };
  return std::ranges::min(fitting, {}, burden);
}

// Whether no consumer can ask for an output that came before the checkpoint.
bool Ledger::HaveTaken(ChannelId id, const Checkpoint& checkpoint,
                       const std::set<CellId>& starting) const {
  return std::ranges::all_of(checkpoint.sent, [&](const auto& entry) {
    const auto [edge, target] = entry.first;
    const ChannelId consumer{edges_.at(edge).second, target};
    const int shard = graph_.ShardOf(consumer);
    const Cell& cell = cells_[consumer.actor][shard];
    if (starting.contains({consumer.actor, shard}) || (cell.is_replay && cell.running > 0)) {
      return false;
    }
    const auto history = lineage_.find(consumer);
    if (history == lineage_.end()) return false;
    const auto first_input = std::ranges::find(edges_, consumer.actor, &CellId::second);
    const StepInput taking{StepInput::Kind::kOutput,
                           static_cast<uint16_t>(edges_.begin() + edge - first_input),
                           static_cast<uint32_t>(id.channel)};
    return history->second.is_finished ||
           std::cmp_greater_equal(std::ranges::count(history->second.steps, taking), entry.second);
  });
}

ChannelLineage Ledger::ReplayOf(ChannelId id, const std::set<CellId>& starting) const {
  const auto found = lineage_.find(id);
  ChannelLineage replay = found == lineage_.end() ? ChannelLineage() : found->second;
  while (!replay.checkpoints.empty() && !HaveTaken(id, replay.checkpoints.back(), starting)) {
    replay.checkpoints.pop_back();
  }
  return replay;
}

std::optional<std::vector<Launch>> Ledger::Place(const std::vector<Cluster::Member>& workers) {
  const std::set<CellId> starting = CellsToStart();
  std::map<CellId, std::vector<CellId>> groups;
  for (const CellId& id : starting) groups[{groups_[id.first], id.second}].push_back(id);
  std::map<CellId, std::string> picked;
  for (const auto& [name, group] : groups) {
    const std::optional<std::string> address = PickWorker(group, workers, picked);
    if (!address) return std::nullopt;
    for (const CellId& id : group) picked[id] = *address;
  }
  const bool is_replay = next_part_ > 0;
  std::map<std::pair<std::string, int>, Launch> by_place;
  for (const auto& [id, address] : picked) {
    const auto [entry, is_new] = by_place.try_emplace({address, id.second});
    Launch& launch = entry->second;
    if (is_new) launch.part = {next_part_++, address, id.second, {}};
    launch.part.actors.push_back(id.first);
    const ChannelRange channels = graph_.ChannelsOf(id.first, id.second);
    Cell& cell = cells_[id.first][id.second];
    cell = {launch.part.id, channels.size(), cell.has_finished, is_replay};
    for (ChannelId at{id.first, channels.first}; is_replay && at.channel < channels.end;
         ++at.channel) {
      cell.is_restored |= !(launch.replay[at] = ReplayOf(at, starting)).checkpoints.empty();
    }
  }
  std::vector<Launch> launches;
  for (auto& [place, launch] : by_place) {
    parts_[launch.part.id] = launch.part;
    launches.push_back(std::move(launch));
  }
  return launches;
}

}  // namespace tammar::internal

// Which channels must start, at first or after a loss, on which workers, and from what lineage.
#include <algorithm>

#include "cluster/ledger.h"

namespace tammar::internal {
namespace {

std::string_view HostOf(std::string_view address) { return address.substr(0, address.rfind(':')); }

// The best of `candidates`, which are positions in `workers`. It is none of `avoided` if it can be,
// then on none of their machines, and then has the least load. Ties go to the first from `start`
// on.
size_t LeastBurdened(const std::vector<Workers::Member>& workers, const std::vector<int>& loads,
                     const std::vector<size_t>& candidates, size_t start,
                     const std::vector<std::string>& avoided) {
  using Burden = std::tuple<bool, bool, int>;
  std::optional<Burden> least;
  size_t best = 0;
  // A worker without any burden ends the search, so a first placement takes one look a group.
  for (size_t i = 0; i < candidates.size() && least != Burden(); ++i) {
    const size_t worker = candidates[(start + i) % candidates.size()];
    const std::string& address = workers[worker].address;
    const Burden burden(std::ranges::count(avoided, address) > 0,
                        std::ranges::count(avoided, HostOf(address), HostOf) > 0, loads[worker]);
    if (least && burden >= *least) continue;
    least = burden;
    best = worker;
  }
  return best;
}

}  // namespace

// Whether a cell that has no owner must run, given that those in `starting` will. One that has
// finished runs again if another needs its outputs or its state.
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

// The channels that are running on each of `workers`.
std::vector<int> Ledger::Loads(const std::vector<Workers::Member>& workers) const {
  std::map<std::string_view, int> by_address;
  for (const auto& [id, part] : parts_) {
    for (const ActorId actor : part.actors)
      by_address[part.address] += cells_[actor][part.shard].running;
  }
  std::vector<int> loads;
  for (const Workers::Member& worker : workers) loads.push_back(by_address[worker.address]);
  return loads;
}

// Empty unless the cell stores a copy of a dataset's rows.
std::vector<std::string> Ledger::HoldersOfOtherCopies(
    CellId id, const std::map<CellId, std::string>& picked) const {
  const auto [actor, shard] = id;
  std::vector<std::string> holders;
  if (graph_.actors[actor].place != Actor::Place::kStore) return holders;
  for (ActorId other = 0; other < std::ssize(graph_.actors); ++other) {
    if (graph_.actors[other].place != Actor::Place::kStore) continue;
    const std::optional<PartId> owner = cells_[other][shard].owner;
    if (owner) holders.push_back(parts_.at(*owner).address);
    if (picked.contains({other, shard})) holders.push_back(picked.at({other, shard}));
  }
  return holders;
}

// Cells that share state go to one worker, as a group. At first a shard is a worker. After a loss,
// each group goes to the worker that has the fewest channels running. Nothing if a group has no
// worker with its tag.
std::optional<std::map<Ledger::CellId, std::string>> Ledger::PickWorkers(
    const std::set<CellId>& starting, const std::vector<Workers::Member>& workers) const {
  std::map<CellId, std::vector<CellId>> groups;
  for (const CellId& id : starting) groups[{groups_[id.first], id.second}].push_back(id);
  std::map<std::string, std::vector<size_t>> by_tag = {{"", {}}};
  for (size_t i = 0; i < workers.size(); ++i) {
    by_tag[""].push_back(i);
    for (const std::string& tag : workers[i].tags) by_tag[tag].push_back(i);
  }
  const bool is_recovery = next_part_ > 0;
  std::vector<int> loads = Loads(workers);
  std::map<CellId, std::string> picked;
  for (const auto& [name, group] : groups) {
    const Actor& actor = graph_.actors[group.front().first];
    if (actor.place == Actor::Place::kDriver) {
      for (const CellId& id : group) picked[id] = "";
      continue;
    }
    const std::vector<size_t>& candidates = by_tag[actor.tag];
    if (candidates.empty()) return std::nullopt;
    const size_t worker = LeastBurdened(workers, loads, candidates, group.front().second,
                                        HoldersOfOtherCopies(group.front(), picked));
    for (const CellId& id : group) {
      picked[id] = workers[worker].address;
      if (is_recovery) loads[worker] += graph_.ChannelsOf(id.first, id.second).size();
    }
  }
  return picked;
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

std::optional<std::vector<Launch>> Ledger::Place(const std::vector<Workers::Member>& workers) {
  const std::set<CellId> starting = CellsToStart();
  const std::optional<std::map<CellId, std::string>> picked = PickWorkers(starting, workers);
  if (!picked) return std::nullopt;
  const bool is_replay = next_part_ > 0;
  std::map<std::pair<std::string, int>, Launch> by_place;
  for (const auto& [id, address] : *picked) {
    const auto [entry, is_new] = by_place.try_emplace({address, id.second});
    Launch& launch = entry->second;
    if (is_new) {
      launch.part = {next_part_, address, id.second, {}};
      ++next_part_;
    }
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
    DescribeReplayedItems(launch);
    launches.push_back(std::move(launch));
  }
  return launches;
}

}  // namespace tammar::internal

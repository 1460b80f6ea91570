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

// Whether a cell that has no owner must run, given that `starts` will. One that has finished runs
// again if another needs its outputs or its state.
bool Ledger::IsNeeded(CellId id, const Starts& starts, const std::vector<bool>& is_running) const {
  const auto [actor, shard] = id;
  if (cells_[actor][shard].is_retired) return false;
  if (!cells_[actor][shard].has_finished) return true;
  if (graph_.actors[actor].place == Actor::Place::kStore) return true;
  if (starts.groups.contains({groups_[actor], shard})) return true;
  return std::ranges::any_of(edges_, [&](const std::pair<ActorId, ActorId>& edge) {
    // Within a task, rows stay in their shard.
    const bool is_paired =
        graph_.actors[id.first].runs_in_tasks && groups_[edge.second] == groups_[id.first];
    return edge.first == id.first && !is_paired &&
           (is_running[edge.second] || starts.actors.contains(edge.second));
  });
}

std::set<Ledger::CellId> Ledger::CellsToStart() {
  Starts starts;
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    std::vector<bool> is_running;
    for (const std::vector<Cell>& cells : cells_) {
      is_running.push_back(std::ranges::any_of(cells, [](const Cell& c) { return c.running > 0; }));
    }
    for (CellId id{std::ssize(graph_.actors) - 1, 0}; id.first >= 0; --id.first) {
      const auto feeds_a_start = [&](const std::pair<ActorId, ActorId>& edge) {
        return edge.first == id.first && starts.actors.contains(edge.second);
      };
      for (id.second = 0; id.second < ShardsOf(id.first); ++id.second) {
        const Cell& cell = cells_[id.first][id.second];
        if (!Exists(id) || starts.cells.contains(id)) continue;
        if (cell.owner && cell.is_restored && std::ranges::any_of(edges_, feeds_a_start)) {
          Lose(*cell.owner);
          has_grown = true;
        }
        if (cell.owner || !IsNeeded(id, starts, is_running)) continue;
        starts.cells.insert(id);
        starts.actors.insert(id.first);
        starts.groups.emplace(groups_[id.first], id.second);
        has_grown = true;
      }
    }
  }
  return starts.cells;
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
  std::map<std::string, size_t> positions;
  for (size_t i = 0; i < workers.size(); ++i) {
    positions[workers[i].address] = i;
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
    const auto [first, shard] = group.front();
    const auto wanted = positions.find(cells_[first][shard].wanted_address);
    const size_t worker = wanted != positions.end()
                              ? wanted->second
                              : LeastBurdened(workers, loads, candidates, shard,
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
    cell = {.owner = launch.part.id,
            .running = channels.size(),
            .has_finished = cell.has_finished,
            .launched_at = now_};
    for (ChannelId at{id.first, channels.first}; at.channel < channels.end; ++at.channel) {
      if (!lineage_.contains(at)) continue;
      launch.replay[at] = ReplayOf(at, starting);
      cell.is_replay |= !launch.replay[at].steps.empty();
      cell.is_restored |= !launch.replay[at].checkpoints.empty();
    }
  }
  std::vector<Launch> launches;
  for (auto& [place, launch] : by_place) {
    parts_[launch.part.id] = launch.part;
    DescribeItemsOf(launch);
    launches.push_back(std::move(launch));
  }
  return launches;
}

}  // namespace tammar::internal

// Decides which shards must start, at first or after a loss, on which workers, and from what
// lineage.
//
// A loss can reach back through the graph. Say a worker had a shard of each of these:
//
//   scan of shops --> build the table
//                          : the probe runs after it, in the same process
//   scan of sales --> probe the table --> aggregate
//
// If the worker's probe was running, it must run again. It needs the table, so the worker's build
// runs again although it had finished. The build needs the shops from every shard of their scan:
// the survivors have backups, but the lost shard's backups are gone, so that scan runs again too.
// If only the aggregate is left running, it needs the lost probe's outputs, with the same result.
#include <algorithm>

#include "cluster/query_tracker.h"

namespace tammar::internal {
namespace {

std::string_view HostOf(std::string_view address) { return address.substr(0, address.rfind(':')); }

// Picks one of `candidates`, which are positions in `workers`. It prefers one that is not in
// `avoided`, then one that is not on the machine of any of those, and then the least loaded. Ties
// go to the first from `start` on.
size_t CheapestWorker(const std::vector<Workers::Member>& workers, const std::vector<int>& loads,
                      const std::vector<size_t>& candidates, size_t start,
                      const std::vector<std::string>& avoided) {
  using Cost = std::tuple<bool, bool, int>;
  std::optional<Cost> least;
  size_t best = 0;
  // A worker at no cost ends the search, so the first placement looks at one worker for each group.
  for (size_t i = 0; i < candidates.size() && least != Cost(); ++i) {
    const size_t worker = candidates[(start + i) % candidates.size()];
    const std::string& address = workers[worker].address;
    const Cost cost(std::ranges::count(avoided, address) > 0,
                    std::ranges::count(avoided, HostOf(address), HostOf) > 0, loads[worker]);
    if (least && cost >= *least) continue;
    least = cost;
    best = worker;
  }
  return best;
}

}  // namespace

bool QueryTracker::FeedsAny(ActorId actor, const std::set<ActorId>& consumers) const {
  return std::ranges::any_of(edges_, [&](const EdgeEnds& edge) {
    return edge.source == actor && consumers.contains(edge.consumer);
  });
}

// Whether a shard without an owner must run, given that `starts` will. One that has finished runs
// again if another shard needs its outputs or its state. `is_running` is by actor.
bool QueryTracker::IsNeeded(ShardId id, const Starts& starts,
                            const std::vector<bool>& is_running) const {
  const auto [actor, shard] = id;
  if (shard_states_[actor][shard].is_retired) return false;
  if (!shard_states_[actor][shard].has_finished) return true;
  if (graph_.actors[actor].place == Actor::Place::kStore) return true;
  if (starts.groups.contains({groups_[actor], shard})) return true;
  return std::ranges::any_of(edges_, [&](const EdgeEnds& edge) {
    // Within a task, rows stay in their shard.
    const bool is_paired =
        graph_.actors[id.actor].runs_in_tasks && groups_[edge.consumer] == groups_[id.actor];
    return edge.source == id.actor && !is_paired &&
           (is_running[edge.consumer] || starts.actors.contains(edge.consumer));
  });
}

// Makes one pass over the shards, consumers first, and adds those that must run. Returns whether
// anything changed.
bool QueryTracker::ExtendStarts(Starts& starts) {
  std::vector<bool> is_running;
  for (const std::vector<ShardState>& shards : shard_states_) {
    is_running.push_back(
        std::ranges::any_of(shards, [](const ShardState& state) { return state.running > 0; }));
  }
  bool has_changed = false;
  for (auto actor = static_cast<ActorId>(graph_.actors.size()) - 1; actor >= 0; --actor) {
    for (int shard = 0; shard < ShardsOf(actor); ++shard) {
      const ShardId id{actor, shard};
      const ShardState& state = shard_states_[actor][shard];
      if (!Exists(id) || starts.shards.contains(id)) continue;
      // A restored shard has no backups from before its checkpoint, and a consumer that starts
      // again needs those. So it has to start again too.
      if (state.owner && state.is_restored && FeedsAny(actor, starts.actors)) {
        Lose(*state.owner);
        has_changed = true;
      }
      if (state.owner || !IsNeeded(id, starts, is_running)) continue;
      starts.shards.insert(id);
      starts.actors.insert(actor);
      starts.groups.insert({groups_[actor], shard});
      has_changed = true;
    }
  }
  return has_changed;
}

// Each shard that starts may need others, so this repeats until the set stops growing.
std::set<ShardId> QueryTracker::ShardsToStart() {
  Starts starts;
  bool has_changed = true;
  while (has_changed) has_changed = ExtendStarts(starts);
  return starts.shards;
}

// How many channels are running on each of `workers`.
std::vector<int> QueryTracker::Loads(const std::vector<Workers::Member>& workers) const {
  std::map<std::string_view, int> by_address;
  for (const auto& [id, fragment] : fragments_) {
    for (const ActorId actor : fragment.actors) {
      by_address[fragment.address] += shard_states_[actor][fragment.shard].running;
    }
  }
  std::vector<int> loads;
  for (const Workers::Member& worker : workers) loads.push_back(by_address[worker.address]);
  return loads;
}

// If the shard stores a copy of a dataset's rows, returns the workers that have the other copies.
std::vector<std::string> QueryTracker::HoldersOfOtherCopies(
    ShardId id, const std::map<ShardId, std::string>& picked) const {
  const auto [actor, shard] = id;
  std::vector<std::string> holders;
  if (graph_.actors[actor].place != Actor::Place::kStore) return holders;
  for (ActorId other = 0; other < std::ssize(graph_.actors); ++other) {
    if (graph_.actors[other].place != Actor::Place::kStore) continue;
    const std::optional<FragmentId> owner = shard_states_[other][shard].owner;
    if (owner) holders.push_back(fragments_.at(*owner).address);
    if (picked.contains({other, shard})) holders.push_back(picked.at({other, shard}));
  }
  return holders;
}

// Picks a worker's address for each starting shard. The shards of a colocation group share state,
// and go to one worker. At first, shard i of every actor goes to worker i. After a loss, each group
// goes to the worker that has the fewest channels running, which spreads the replay. Returns
// nothing if no worker has the tag that some group needs.
std::optional<std::map<ShardId, std::string>> QueryTracker::PickWorkers(
    const std::set<ShardId>& starting, const std::vector<Workers::Member>& workers) const {
  std::map<ShardId, std::vector<ShardId>> groups;
  for (const ShardId& id : starting) groups[{groups_[id.actor], id.shard}].push_back(id);
  std::map<std::string, std::vector<size_t>> by_tag = {{"", {}}};
  std::map<std::string, size_t> positions;
  for (size_t i = 0; i < workers.size(); ++i) {
    positions[workers[i].address] = i;
    by_tag[""].push_back(i);
    for (const std::string& tag : workers[i].tags) by_tag[tag].push_back(i);
  }
  const bool is_recovery = next_fragment_ > 0;
  std::vector<int> loads = Loads(workers);
  std::map<ShardId, std::string> picked;
  for (const auto& [key, group] : groups) {
    const Actor& actor = graph_.actors[group.front().actor];
    if (actor.place == Actor::Place::kDriver) {
      for (const ShardId& id : group) picked[id] = "";
      continue;
    }
    const std::vector<size_t>& candidates = by_tag[actor.tag];
    if (candidates.empty()) return std::nullopt;
    const auto [first, shard] = group.front();
    const auto wanted = positions.find(shard_states_[first][shard].wanted_address);
    const size_t worker = wanted != positions.end()
                              ? wanted->second
                              : CheapestWorker(workers, loads, candidates, shard,
                                               HoldersOfOtherCopies(group.front(), picked));
    for (const ShardId& id : group) {
      picked[id] = workers[worker].address;
      if (is_recovery) loads[worker] += graph_.ChannelsOf(id.actor, id.shard).size();
    }
  }
  return picked;
}

// Whether every consumer has taken all outputs from before the checkpoint, and cannot ask for them
// again. Only then may a replay start from it.
bool QueryTracker::HaveTaken(ChannelId id, const Checkpoint& checkpoint,
                             const std::set<ShardId>& starting) const {
  return std::ranges::all_of(checkpoint.sent, [&](const auto& entry) {
    const auto [edge, target] = entry.first;
    const ChannelId consumer{edges_.at(edge).consumer, target};
    const int shard = graph_.ShardOf(consumer);
    const ShardState& state = shard_states_[consumer.actor][shard];
    if (starting.contains({consumer.actor, shard}) || (state.is_replay && state.running > 0)) {
      return false;
    }
    const auto history = lineage_.find(consumer);
    if (history == lineage_.end()) return false;
    const auto first_input = std::ranges::find(edges_, consumer.actor, &EdgeEnds::consumer);
    const StepInput taking{StepInput::Kind::kOutput,
                           static_cast<uint16_t>(edges_.begin() + edge - first_input),
                           static_cast<uint32_t>(id.channel)};
    return history->second.is_finished ||
           std::cmp_greater_equal(std::ranges::count(history->second.steps, taking), entry.second);
  });
}

// The channel's lineage, without the checkpoints that are too late to start from.
ChannelLineage QueryTracker::ReplayOf(ChannelId id, const std::set<ShardId>& starting) const {
  const auto found = lineage_.find(id);
  ChannelLineage replay = found == lineage_.end() ? ChannelLineage() : found->second;
  while (!replay.checkpoints.empty() && !HaveTaken(id, replay.checkpoints.back(), starting)) {
    replay.checkpoints.pop_back();
  }
  return replay;
}

std::optional<std::vector<Launch>> QueryTracker::Place(
    const std::vector<Workers::Member>& workers) {
  const std::set<ShardId> starting = ShardsToStart();
  const std::optional<std::map<ShardId, std::string>> picked = PickWorkers(starting, workers);
  if (!picked) return std::nullopt;
  std::map<std::pair<std::string, int>, Launch> by_place;
  for (const auto& [id, address] : *picked) {
    const auto [entry, is_new] = by_place.try_emplace({address, id.shard});
    Launch& launch = entry->second;
    if (is_new) {
      launch.fragment = {next_fragment_, address, id.shard, {}};
      ++next_fragment_;
    }
    launch.fragment.actors.push_back(id.actor);
    const ChannelRange channels = graph_.ChannelsOf(id.actor, id.shard);
    ShardState& state = shard_states_[id.actor][id.shard];
    state = {.owner = launch.fragment.id,
             .running = channels.size(),
             .has_finished = state.has_finished,
             .launched_at = now_};
    for (ChannelId at{id.actor, channels.first}; at.channel < channels.end; ++at.channel) {
      if (!lineage_.contains(at)) continue;
      launch.replay[at] = ReplayOf(at, starting);
      state.is_replay |= !launch.replay[at].steps.empty();
      state.is_restored |= !launch.replay[at].checkpoints.empty();
    }
  }
  std::vector<Launch> launches;
  for (auto& [place, launch] : by_place) {
    fragments_[launch.fragment.id] = launch.fragment;
    DescribeItemsOf(launch);
    launches.push_back(std::move(launch));
  }
  return launches;
}

}  // namespace tammar::internal

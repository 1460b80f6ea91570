// Decides when tasks begin and end. Actor::runs_in_tasks says what a task is.
//
// A channel's replay cannot be shared among workers, since it must repeat one history. So a long
// history is cut into several short ones. From time to time the coordinator tells a task that no
// item is left, and starts an extra task on the same worker. When that worker is lost, its tasks
// replay side by side:
//
//   worker 1   |--a--|--b--|---c---|---d---X
//   worker 2   |-----|-----|-------|--------|a....|------|
//   worker 3   |-----|-----|-------|--------|b....|------|
//   worker 4   |-----|-----|-------|--------|c......|----|
//
// A task that has sent nothing yet, such as d, needs no replay: its items go back to the pool. A
// worker without a task gets one, which is how a worker that joins takes its share.
#include <algorithm>

#include "cluster/query_tracker.h"

namespace tammar::internal {
namespace {

// Every worker gets the list of all fragments, so their number needs a bound.
constexpr size_t kMaxFragments = 2048;
// A task lasts at least this share of its reader's time so far, so the number of tasks grows only
// with the logarithm of that time.
constexpr double kShareOfElapsed = 1.0 / 8;
// A task that builds join tables also lasts this many times as long as it took to start.
constexpr double kTimesItsStart = 10;

}  // namespace

bool QueryTracker::HasTasks(ActorId reader) const {
  return graph_.actors[reader].runs_in_tasks && graph_.actors[reader].source;
}

bool QueryTracker::AreTasksOver(ActorId reader) const {
  const ItemPool& pool = pools_[reader];
  return pool.is_abandoned || (pool.free.empty() && pool.leased.empty());
}

// Whether any channel of the task has an output for an actor outside it.
bool QueryTracker::HasSent(ActorId reader, int shard) const {
  return std::ranges::any_of(graph_.Edges(), [&](const auto& entry) {
    const Edge& edge = *entry.first;
    if (groups_[edge.source] != groups_[reader] || edge.is_paired) return false;
    const ChannelRange channels = graph_.ChannelsOf(edge.source, shard);
    for (ChannelId id{edge.source, channels.first}; id.channel < channels.end; ++id.channel) {
      if (lineage_.contains(id) && !lineage_.at(id).checksums.empty()) return true;
    }
    return false;
  });
}

// Whether to end a task that is about to get more items.
bool QueryTracker::ShouldEndTask(ActorId reader, int shard) const {
  const ShardState& state = shard_states_[reader][shard];
  const std::string& address = fragments_.at(*state.owner).address;
  if (draining_.contains(address)) return true;
  if (!state.takes_items) {
    // One task is enough to keep a worker busy, so this one ends if the worker has another.
    return std::ranges::any_of(shard_states_[reader], [&](const ShardState& other) {
      return other.takes_items && fragments_.at(*other.owner).address == address;
    });
  }
  if (!state.first_asked_at || fragments_.size() >= kMaxFragments) return false;
  const TaskRules& rules = graph_.actors[reader].task_rules;
  // A writer that has not finished a file yet would leave a small one, and has nothing to replay.
  if (rules.writes_files && !HasSent(reader, shard)) return false;
  const double elapsed = now_ - pools_[reader].first_asked_at.value();
  const double to_start = shard < graph_.shards ? 0 : *state.first_asked_at - state.launched_at;
  const bool builds_tables = !graph_.actors[reader].after.empty();
  return now_ - *state.first_asked_at >= std::max({rules.min_seconds, kShareOfElapsed * elapsed,
                                                   builds_tables ? kTimesItsStart * to_start : 0});
}

bool QueryTracker::LacksTasks() const {
  for (ActorId id = 0; id < std::ssize(graph_.actors); ++id) {
    if (HasTasks(id) && !pools_[id].free.empty() && !pools_[id].is_abandoned) return true;
  }
  return false;
}

Backlog QueryTracker::MeasureBacklog() {
  const double elapsed = now_ - backlog_measured_at_.value_or(now_);
  backlog_measured_at_ = now_;
  Backlog backlog;
  for (ActorId reader = 0; reader < std::ssize(graph_.actors); ++reader) {
    ItemPool& pool = pools_[reader];
    if (!HasTasks(reader) || !pool.first_asked_at || pool.is_abandoned) continue;
    const auto takers = std::ranges::count_if(shard_states_[reader], &ShardState::takes_items);
    pool.seconds_read += elapsed * static_cast<double>(takers);
    const size_t left = pool.free.size() + pool.leased.size();
    const size_t begun = std::max<size_t>(1, graph_.actors[reader].source->items() - left);
    backlog.seconds += pool.seconds_read * static_cast<double>(left) / static_cast<double>(begun);
    backlog.tasks += left / graph_.task_channels;
  }
  return backlog;
}

// The addresses of the workers that should start a task of a reader that has free items.
std::vector<std::string> QueryTracker::WorkersForNewTasks(
    ActorId reader, const std::vector<Workers::Member>& workers) const {
  std::set<std::string_view> busy;
  bool is_read = false;
  for (const ShardState& state : shard_states_[reader]) {
    is_read |= state.takes_items;
    if (state.takes_items || (state.is_replay && state.running > 0)) {
      busy.insert(fragments_.at(*state.owner).address);
    }
  }
  // With no worker at all, a task that is meant for none makes Place wait for one.
  if (workers.empty() && busy.empty()) return {std::string()};

  // A short query is not worth more workers than it was planned for. It gets a task only if
  // nothing else would read its items.
  const ItemPool& pool = pools_[reader];
  const double min_seconds = graph_.actors[reader].task_rules.min_seconds;
  const bool is_long = pool.first_asked_at && now_ - *pool.first_asked_at >= min_seconds;
  size_t wanted = is_read ? 0 : 1;
  if (is_long) wanted = (pool.free.size() - 1) / graph_.task_channels + 1;
  std::vector<std::string> chosen;
  for (const Workers::Member& worker : workers) {
    if (chosen.size() == wanted) break;
    if (!busy.contains(worker.address)) chosen.push_back(worker.address);
  }
  return chosen;
}

bool QueryTracker::AddTasks(const std::vector<Workers::Member>& workers) {
  bool has_added = false;
  for (ActorId reader = 0; reader < std::ssize(graph_.actors); ++reader) {
    const ItemPool& pool = pools_[reader];
    if (!HasTasks(reader) || pool.free.empty() || pool.is_abandoned) continue;
    for (const std::string& address : WorkersForNewTasks(reader, workers)) {
      for (const ActorId member : members_[groups_[reader]]) {
        shard_states_[member].push_back({.wanted_address = address});
      }
      has_added = true;
    }
  }
  return has_added;
}

// Whether anything outside a task may depend on its history, which must then be replayed.
bool QueryTracker::MayHaveBeenSeen(ActorId reader, int shard) const {
  if (milestones_.finished.contains(reader) || pools_[reader].is_abandoned) return true;
  if (shard_states_[reader][shard].is_retired || HasSent(reader, shard)) return true;
  // A shard that has finished may have told its consumers that it has no rows for them.
  return std::ranges::any_of(graph_.Edges(), [&](const auto& entry) {
    const Edge& edge = *entry.first;
    const bool leaves_task = groups_[edge.source] == groups_[reader] && !edge.is_paired;
    return leaves_task && shard_states_[edge.source][shard].has_finished;
  });
}

// Forgets the history of a lost task, and returns the items that it had logged to the pool.
void QueryTracker::DiscardTask(ActorId reader, int shard) {
  const ChannelRange channels = graph_.ChannelsOf(reader, shard);
  for (ChannelId id{reader, channels.first}; id.channel < channels.end; ++id.channel) {
    for (const StepInput& step : lineage_[id].steps) {
      if (step.kind != StepInput::Kind::kItem) continue;
      pools_[reader].free.push_back(step.number);
      --items_logged_;
    }
  }
  std::ranges::sort(pools_[reader].free);
  retiring_.erase({reader, shard});
  for (const ActorId member : members_[groups_[reader]]) {
    ForgetLineage({member, shard});
    shard_states_[member][shard] = {};
  }
}

// The driver's channels are never replayed, so a task is over for good once they have taken all its
// outputs. A lost writer's finished files are then not written again.
bool QueryTracker::CanRetire(ActorId reader, int shard) const {
  for (const ActorId member : members_[groups_[reader]]) {
    const ShardState& state = shard_states_[member][shard];
    if (Exists({member, shard}) && (!state.has_finished || state.running > 0)) return false;
  }
  return std::ranges::all_of(graph_.Edges(), [&](const auto& entry) {
    const auto& [edge, consumer] = entry;
    if (groups_[edge->source] != groups_[reader] || edge->is_paired) return true;
    if (graph_.actors[consumer].place != Actor::Place::kDriver) return false;
    const ChannelRange channels = graph_.ChannelsOf(edge->source, shard);
    for (ChannelId id{edge->source, channels.first}; id.channel < channels.end; ++id.channel) {
      const size_t made = lineage_.contains(id) ? lineage_.at(id).checksums.size() : 0;
      if (made != (taken_by_driver_.contains(id) ? taken_by_driver_.at(id) : 0)) return false;
    }
    return true;
  });
}

std::vector<ShardId> QueryTracker::RetireTasks() {
  std::vector<ShardId> retired;
  for (const auto& [reader, shard] : std::set(retiring_)) {
    if (!CanRetire(reader, shard)) continue;
    retiring_.erase({reader, shard});
    const std::optional<FragmentId> owner = shard_states_[reader][shard].owner;
    for (const ActorId member : members_[groups_[reader]]) {
      ForgetLineage({member, shard});
      shard_states_[member][shard].is_retired = true;
      if (Exists({member, shard})) retired.push_back({member, shard});
    }
    // Only an extra task has a fragment to itself. The first tasks share theirs with other actors.
    if (owner && shard >= graph_.shards) Lose(*owner);
  }
  return retired;
}

bool QueryTracker::RunsTasksAt(const std::string& address) const {
  return std::ranges::any_of(fragments_, [&](const auto& entry) {
    const FragmentPlacement& fragment = entry.second;
    return fragment.address == address && std::ranges::any_of(fragment.actors, [&](ActorId actor) {
             return graph_.actors[actor].runs_in_tasks &&
                    shard_states_[actor][fragment.shard].running > 0;
           });
  });
}

void QueryTracker::ForgetLineage(ShardId id) {
  const ChannelRange channels = graph_.ChannelsOf(id.actor, id.shard);
  for (int channel = channels.first; channel < channels.end; ++channel) {
    lineage_.erase({id.actor, channel});
  }
}

}  // namespace tammar::internal

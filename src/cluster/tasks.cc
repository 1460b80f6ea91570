// When tasks begin and end. See Actor::runs_in_tasks for what they are.
//
// A channel's replay cannot be shared out, since it must repeat one history. So a long history is
// cut into several short ones. From time to time the coordinator tells a task that no item is left,
// and starts a new one on the same worker. When that worker is lost, its tasks replay side by side:
//
//   worker 1   |--a--|--b--|---c---|---d---X
//   worker 2   |-----|-----|-------|--------|a....|------|
//   worker 3   |-----|-----|-------|--------|b....|------|
//   worker 4   |-----|-----|-------|--------|c......|----|
//
// A task that has sent nothing yet, such as d, needs no replay: its items go back to the pool. And
// a worker without a task gets one, which is how a worker that joins takes its share.
#include <algorithm>

#include "cluster/ledger.h"

namespace tammar::internal {
namespace {

// Each part is in every worker's roster, so their number has a bound.
constexpr size_t kMostParts = 2048;
// A task lasts this share of the time so far, so their number grows with its logarithm.
constexpr double kShareOfElapsed = 1.0 / 8;
// It also lasts this many times as long as it took to start, with the building of its join tables.
constexpr double kTimesItsStart = 10;

}  // namespace

bool Ledger::HasTasks(ActorId reader) const {
  return graph_.actors[reader].runs_in_tasks && graph_.actors[reader].source;
}

bool Ledger::AreTasksOver(ActorId reader) const {
  const Pool& pool = pools_[reader];
  return pool.is_abandoned || (pool.free.empty() && pool.leased.empty());
}

// Whether any channel of the task has an output for an actor outside it.
bool Ledger::HasSent(ActorId reader, int shard) const {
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

// Called when the task is about to get more items.
bool Ledger::ShouldEndTask(ActorId reader, int shard) const {
  const Cell& cell = cells_[reader][shard];
  const std::string& address = parts_.at(*cell.owner).address;
  if (draining_.contains(address)) return true;
  if (!cell.takes_items) {
    // One task at a time keeps a worker busy.
    return std::ranges::any_of(cells_[reader], [&](const Cell& other) {
      return other.takes_items && parts_.at(*other.owner).address == address;
    });
  }
  if (!cell.first_asked_at || parts_.size() >= kMostParts) return false;
  const TaskRules& rules = graph_.actors[reader].task_rules;
  // To end it would make small files, and would not shorten any replay.
  if (rules.writes_files && !HasSent(reader, shard)) return false;
  const double elapsed = now_ - pools_[reader].first_asked_at.value();
  const double to_start = shard < graph_.shards ? 0 : *cell.first_asked_at - cell.launched_at;
  const bool builds_tables = !graph_.actors[reader].after.empty();
  return now_ - *cell.first_asked_at >= std::max({rules.least_seconds, kShareOfElapsed * elapsed,
                                                  builds_tables ? kTimesItsStart * to_start : 0});
}

bool Ledger::LacksTasks() const {
  for (ActorId id = 0; id < std::ssize(graph_.actors); ++id) {
    if (HasTasks(id) && !pools_[id].free.empty() && !pools_[id].is_abandoned) return true;
  }
  return false;
}

Backlog Ledger::MeasureBacklog() {
  const double elapsed = now_ - backlog_measured_at_.value_or(now_);
  backlog_measured_at_ = now_;
  Backlog backlog;
  for (ActorId reader = 0; reader < std::ssize(graph_.actors); ++reader) {
    Pool& pool = pools_[reader];
    if (!HasTasks(reader) || !pool.first_asked_at || pool.is_abandoned) continue;
    const auto takers = std::ranges::count_if(cells_[reader], &Cell::takes_items);
    pool.seconds_read += elapsed * static_cast<double>(takers);
    const size_t left = pool.free.size() + pool.leased.size();
    const size_t begun = std::max<size_t>(1, graph_.actors[reader].source->items() - left);
    backlog.seconds += pool.seconds_read * static_cast<double>(left) / static_cast<double>(begun);
    backlog.tasks += left / graph_.task_channels;
  }
  return backlog;
}

bool Ledger::AddTasks(const std::vector<Workers::Member>& workers) {
  bool has_added = false;
  for (ActorId reader = 0; reader < std::ssize(graph_.actors); ++reader) {
    const Pool& pool = pools_[reader];
    if (!HasTasks(reader) || pool.free.empty() || pool.is_abandoned) continue;
    std::set<std::string_view> busy;
    bool is_read = false;
    for (const Cell& cell : cells_[reader]) {
      is_read |= cell.takes_items;
      if (cell.takes_items || (cell.is_replay && cell.running > 0)) {
        busy.insert(parts_.at(*cell.owner).address);
      }
    }
    // A short query is not worth more workers than it was planned for.
    const double least_seconds = graph_.actors[reader].task_rules.least_seconds;
    const bool is_long = pool.first_asked_at && now_ - *pool.first_asked_at >= least_seconds;
    size_t wanted = is_long ? (pool.free.size() - 1) / graph_.task_channels + 1 : (is_read ? 0 : 1);
    const bool lacks_workers = workers.empty() && busy.empty();
    std::vector<std::string> chosen(lacks_workers ? 1 : 0);
    for (const Workers::Member& worker : workers) {
      if (chosen.size() < wanted && !busy.contains(worker.address))
        chosen.push_back(worker.address);
    }
    for (const std::string& address : chosen) {
      for (const ActorId member : members_[groups_[reader]]) {
        cells_[member].push_back({.wanted_address = address});
      }
    }
    has_added |= !chosen.empty();
  }
  return has_added;
}

// For a task whose part is lost.
void Ledger::DiscardIfUnseen(ActorId reader, int shard) {
  const auto has_finished = [&](ActorId member) { return cells_[member][shard].has_finished; };
  const std::vector<ActorId>& members = members_[groups_[reader]];
  const bool is_announced = milestones_.finished.contains(reader);
  if (is_announced || pools_[reader].is_abandoned || cells_[reader][shard].is_retired ||
      HasSent(reader, shard))
    return;
  // Consumers may have heard from one that has finished that it has no rows for them.
  for (const auto& [edge, consumer] : graph_.Edges()) {
    const bool leaves_task = groups_[edge->source] == groups_[reader] && !edge->is_paired;
    if (leaves_task && has_finished(edge->source)) return;
  }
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
  for (const ActorId member : members) {
    ForgetLineage({member, shard});
    cells_[member][shard] = {};
  }
}

// The driver never starts again, so a task is over for good once the driver has taken all its
// outputs. A lost writer's finished files are then not written again.
bool Ledger::CanRetire(ActorId reader, int shard) const {
  for (const ActorId member : members_[groups_[reader]]) {
    const Cell& cell = cells_[member][shard];
    if (Exists({member, shard}) && (!cell.has_finished || cell.running > 0)) return false;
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

std::vector<Ledger::CellId> Ledger::RetireTasks() {
  std::vector<CellId> retired;
  for (const auto& [reader, shard] : std::set(retiring_)) {
    if (!CanRetire(reader, shard)) continue;
    retiring_.erase({reader, shard});
    const std::optional<PartId> owner = cells_[reader][shard].owner;
    for (const ActorId member : members_[groups_[reader]]) {
      ForgetLineage({member, shard});
      cells_[member][shard].is_retired = true;
      if (Exists({member, shard})) retired.emplace_back(member, shard);
    }
    // The first tasks share their parts with other actors.
    if (owner && shard >= graph_.shards) Lose(*owner);
  }
  return retired;
}

bool Ledger::RunsTasksAt(const std::string& address) const {
  return std::ranges::any_of(parts_, [&](const auto& entry) {
    const PartPlace& part = entry.second;
    return part.address == address && std::ranges::any_of(part.actors, [&](ActorId actor) {
             return graph_.actors[actor].runs_in_tasks && cells_[actor][part.shard].running > 0;
           });
  });
}

void Ledger::ForgetLineage(CellId cell) {
  const ChannelRange channels = graph_.ChannelsOf(cell.first, cell.second);
  for (ChannelId id{cell.first, channels.first}; id.channel < channels.end; ++id.channel) {
    lineage_.erase(id);
  }
}

}  // namespace tammar::internal

#include "physical/tasks.h"

#include <algorithm>

namespace tammar::internal {
namespace {

class TaskFinder {
 public:
  explicit TaskFinder(const Graph& graph) : graph_(graph), groups_(graph.ColocationGroups()) {}

  // The actors of each group that can run in tasks.
  std::map<ActorId, std::vector<ActorId>> Find() const {
    std::map<ActorId, std::vector<ActorId>> groups;
    for (ActorId id = 0; id < std::ssize(graph_.actors); ++id) groups[groups_[id]].push_back(id);
    // An ordered edge needs all its sources from the start. An adaptive one waits for them all.
    for (const auto& [edge, consumer] : graph_.Edges()) {
      if (edge->is_ordered() || edge->adaptive) groups.erase(groups_[edge->source]);
    }
    std::erase_if(groups, [this](const auto& group) { return !IsSelfContained(group.second); });
    return groups;
  }

 private:
  // Whether another copy of these actors would need only work items, and whole join tables.
  bool IsSelfContained(const std::vector<ActorId>& group) const {
    int readers = 0;
    for (const ActorId id : group) {
      const Actor& actor = graph_.actors[id];
      // Where there is one channel, the operators count on seeing all rows.
      if (actor.channels == 1 || !actor.tag.empty()) return false;
      if (actor.source && actor.source->ChannelOf(0)) return false;
      if (!actor.source && !IsPaired(actor) && !TakesBroadcast(id)) return false;
      const auto takes_broadcast = [this](ActorId other) { return TakesBroadcast(other); };
      if (!std::ranges::all_of(actor.after, takes_broadcast)) return false;
      readers += actor.source ? 1 : 0;
    }
    return readers == 1;
  }

  static bool IsPaired(const Actor& actor) {
    return actor.inputs.size() == 1 && actor.inputs[0].is_paired;
  }

  bool TakesBroadcast(ActorId id) const {
    const std::vector<Edge>& inputs = graph_.actors[id].inputs;
    return inputs.size() == 1 && inputs[0].partitioner.kind == Partitioner::Kind::kEachShard &&
           !inputs[0].adaptive && groups_[inputs[0].source] != groups_[id];
  }

  const Graph& graph_;
  const std::vector<ActorId> groups_;
};

}  // namespace

void MarkTasks(Graph& graph, const Settings& settings) {
  // Built-in operators get through rows so fast that short tasks would cost more than they save.
  constexpr double kLongerWithoutUserCode = 20;
  // A new task gets its join tables from backups.
  const bool has_tasks = graph.shards > 1 && settings.fault_tolerance;
  graph.task_channels = settings.threads;
  for (const auto& [name, group] : TaskFinder(graph).Find()) {
    TaskRules rules;
    for (const ActorId id : group) {
      rules.runs_user_code |= graph.actors[id].task_rules.runs_user_code;
      rules.writes_files |= graph.actors[id].task_rules.writes_files;
    }
    rules.min_seconds = settings.task_seconds * (rules.runs_user_code ? 1 : kLongerWithoutUserCode);
    for (const ActorId id : group) {
      graph.actors[id].runs_in_tasks = has_tasks;
      graph.actors[id].task_rules = rules;
    }
  }
  for (Actor& actor : graph.actors) {
    for (Edge& edge : actor.inputs) edge.is_paired &= actor.runs_in_tasks;
  }
}

}  // namespace tammar::internal

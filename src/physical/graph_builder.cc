#include "physical/graph_builder.h"

#include <algorithm>
#include <unordered_map>

namespace tammar::internal {
namespace {

void AddWait(ActorId other, Actor& actor) {
  if (std::ranges::count(actor.after, other) == 0) actor.after.push_back(other);
}

class GraphBuilder {
 public:
  GraphBuilder(const PhysicalPtr& root, int shards) {
    graph_.shards = shards;
    CountConsumers(*root);
    ActorEndingIn(*root);
  }

  Graph TakeGraph() { return std::move(graph_); }

 private:
  void CountConsumers(const PhysicalPlan& plan) {
    for (const auto* needed : {&plan.after, &plan.inputs}) {
      for (const PhysicalPtr& other : *needed) {
        ++consumers_[other.get()];
        if (consumers_[other.get()] == 1) CountConsumers(*other);
      }
    }
  }

  bool EndsActor(const PhysicalPlan& plan) { return plan.ends_actor || consumers_[&plan] > 1; }

  // Returns the actor whose last operator is `plan`, and builds it if it does not exist yet.
  ActorId ActorEndingIn(const PhysicalPlan& plan, const PhysicalPlan* reader_waits_for = nullptr) {
    const auto known = actors_.find(&plan);
    if (known != actors_.end()) return known->second;
    Actor actor;
    Fuse(plan, actor);
    if (reader_waits_for != nullptr && actor.source && !EndsActor(plan)) {
      AddWait(ActorEndingIn(*reader_waits_for), actor);
    }
    const ActorId id = graph_.Add(std::move(actor));
    actors_[&plan] = id;
    for (const RuntimeFilterId& filter : plan.publishes) publishers_[filter] = id;
    return id;
  }

  // Puts `plan` at the end of `actor`, behind all that can be fused with it.
  void Fuse(const PhysicalPlan& plan, Actor& actor) {
    for (const PhysicalPtr& other : plan.after) AddWait(ActorEndingIn(*other), actor);
    for (const RuntimeFilterId& filter : plan.awaits) AddWait(publishers_.at(filter), actor);
    actor.channels = plan.gives.channels;
    actor.task_rules.runs_user_code |= plan.task_rules.runs_user_code;
    actor.task_rules.writes_files |= plan.task_rules.writes_files;
    if (!plan.tag.empty()) actor.tag = plan.tag;
    if (const auto* source = std::get_if<SourceSpecPtr>(&plan.node)) {
      actor.source = *source;
      return;
    }
    const PhysicalPlan& first = *plan.inputs.front();
    if (first.is_exchange()) {
      for (const PhysicalPtr& exchange : plan.inputs) AddInput(*exchange, actor);
    } else if (EndsActor(first)) {
      AddPairedInput(first, actor);
    } else {
      Fuse(first, actor);
    }
    actor.operators.push_back(std::get<OperatorSpecPtr>(plan.node));
  }

  void AddInput(const PhysicalPlan& plan, Actor& actor) {
    const auto& exchange = std::get<ExchangeNode>(plan.node);
    const ActorId source = ActorEndingIn(*plan.inputs.front(), exchange.reader_waits_for.get());
    Edge& edge = actor.inputs.emplace_back(exchange.edge);
    edge.source = source;
    edge.stream = static_cast<int>(actor.inputs.size() - 1);
    actor.keeps_origin = exchange.keeps_origin;
    if (exchange.planner) edge.adaptive.value().exchange = NumberOf(*exchange.planner);
  }

  // Each channel takes the rows of the source's channel of the same number, which keeps their
  // distribution and their order.
  void AddPairedInput(const PhysicalPlan& source, Actor& actor) {
    const auto order = source.gives.has_marks() ? Edge::Order::kMarked : Edge::Order::kNone;
    actor.inputs.push_back({.source = ActorEndingIn(source), .order = order, .is_paired = true});
    actor.keeps_origin = true;
  }

  int NumberOf(const ExchangePlanner& planner) {
    const auto [entry, is_new] = exchanges_.try_emplace(&planner, graph_.planners.size());
    if (is_new) graph_.planners.push_back(planner);
    return entry->second;
  }

  Graph graph_;
  std::unordered_map<const PhysicalPlan*, int> consumers_;
  std::unordered_map<const PhysicalPlan*, ActorId> actors_;
  std::map<RuntimeFilterId, ActorId> publishers_;
  std::map<const ExchangePlanner*, int> exchanges_;
};

}  // namespace

Graph BuildGraph(const PhysicalPtr& root, int shards) {
  return GraphBuilder(root, shards).TakeGraph();
}

}  // namespace tammar::internal

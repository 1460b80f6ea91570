#include <algorithm>
#include <ranges>

#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

// Drops from a node the columns that it computes and nothing reads.
struct Trim {
  const NameSet& wanted;

  template <class Items>
  void Keep(Items& items) const {
    std::erase_if(items, [&](const auto& item) { return !wanted.contains(item.name); });
  }
  void operator()(ScanNode& scan) const { Keep(scan.columns); }
  void operator()(ProjectNode& project) const { Keep(project.columns); }
  void operator()(AggregateNode& node) const { Keep(node.aggregates); }
  void operator()(WindowNode& window) const { Keep(window.functions); }
  void operator()(AsofNode& asof) const {
    if (asof.columns) Keep(*asof.columns);
  }
  void operator()(TimeWindowNode& window) const {
    if (window.aggregates.empty()) return;
    // One stays, so that the operator has a state for each window.
    const NamedAggregate first = window.aggregates.front();
    Keep(window.aggregates);
    if (window.aggregates.empty()) window.aggregates = {first};
  }
  void operator()(ShiftNode& shift) const {
    std::erase_if(shift.columns, [&](const std::string& name) { return !wanted.contains(name); });
  }
  void operator()(auto& /*other*/) const {}
};

// Whether the node emits a column of its input, if it has one of that name.
bool PassesOn(const Plan::Node& node, const std::string& name) {
  if (const auto* user = std::get_if<UserNode>(&node)) {
    return user->appends && std::ranges::count(user->outputs, name, &Field::name) == 0;
  }
  return !IsAnyOf<ProjectNode, AggregateNode, TimeWindowNode, EventSequenceNode, MatchRecognizeNode,
                  GramianNode, WriteNode>(node);
}

// Whether nothing is left for the node to do but pass its first input on.
bool IsIdle(const Plan::Node& node, const NameSet& wanted) {
  if (const auto* window = std::get_if<WindowNode>(&node)) return window->functions.empty();
  if (const auto* shift = std::get_if<ShiftNode>(&node)) return shift->columns.empty();
  const auto* join = std::get_if<JoinNode>(&node);
  return join != nullptr && join->kind == JoinKind::kMark && !wanted.contains(join->mark);
}

std::vector<std::string> Among(const Schema& schema, const NameSet& names) {
  std::vector<std::string> found = schema.names();
  std::erase_if(found, [&](const std::string& name) { return !names.contains(name); });
  return found;
}

struct Pruned {
  NameSet wanted;  // By any consumer.
  Plan::Node node;
  NameSet read;  // From the inputs.
  PlanPtr result;
};

}  // namespace

PlanPtr PruneColumns(const PlanPtr& root) {
  const std::vector<PlanPtr> order = InputsFirst(root);
  std::unordered_map<const Plan*, Pruned> pruned;
  for (const Field& field : root->schema->fields()) pruned[root.get()].wanted.insert(field.name);
  for (const PlanPtr& plan : std::views::reverse(order)) {
    auto& [wanted, node, read, result] = pruned[plan.get()];
    node = plan->node;
    std::visit(Trim{wanted}, node);
    for (const std::string& name : wanted) {
      if (PassesOn(node, name)) read.insert(name);
    }
    if (IsAnyOf<UserNode, RecursiveNode>(node)) {
      for (const PlanPtr& other : plan->inputs | std::views::drop(1)) {
        for (const Field& field : other->schema->fields()) read.insert(field.name);
      }
    }
    if (!plan->inputs.empty() && !IsIdle(node, wanted)) {
      for (const ExprPtr& expr : ExprsOf(node)) CollectColumns(expr, read);
      for (std::string& name : NamedInputs(node, *plan->inputs[0]->schema)) {
        read.insert(std::move(name));
      }
    }
    for (const PlanPtr& input : plan->inputs) {
      for (std::string& name : Among(*input->schema, read)) {
        pruned[input.get()].wanted.insert(std::move(name));
      }
    }
  }
  for (const PlanPtr& plan : order) {
    auto& [wanted, node, read, result] = pruned[plan.get()];
    const bool picks_its_own = plan->as<ProjectNode>() != nullptr;
    std::vector<PlanPtr> inputs;
    for (const PlanPtr& input : plan->inputs) {
      const PlanPtr& narrowed = pruned[input.get()].result;
      inputs.push_back(picks_its_own ? narrowed : Selected(narrowed, Among(*input->schema, read)));
    }
    const auto* aggregate = std::get_if<AggregateNode>(&node);
    if (aggregate != nullptr && aggregate->keys.empty() && aggregate->aggregates.empty()) {
      result = SingleRowPlan();
    } else if (IsIdle(node, wanted)) {
      result = inputs[0];
    } else {
      result = Replan(std::move(node), std::move(inputs));
    }
    result = Selected(result, Among(*plan->schema, wanted));
  }
  return pruned[root.get()].result;
}

}  // namespace tammar::internal

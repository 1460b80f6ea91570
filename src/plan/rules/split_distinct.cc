// Computes DISTINCT aggregates by two plain groupings, which can run in parallel and spill.
//
//   Aggregate count(DISTINCT x) by k    =>   Aggregate count(x) by k
//                                              Aggregate by k, x
//
// Without keys there may be several distinct arguments, and plain aggregates too. Each kind is then
// computed separately, and the single rows are cross joined.
#include <algorithm>

#include "expr/evaluator.h"
#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

// The expression whose distinct values are all that `call` needs, or null.
ExprPtr DistinctArgument(const AggregateCall& call) {
  const bool suits = call.distinct && !call.filter && call.order.empty() && call.args.size() == 1;
  return suits && !IsVolatile(call.args[0]) ? call.args[0] : nullptr;
}

// The aggregates of `node`, sorted into nodes by their distinct argument.
std::vector<AggregateNode> ByDistinctArgument(const AggregateNode& node) {
  std::vector<AggregateNode> groupings;
  for (const NamedAggregate& aggregate : node.aggregates) {
    const ExprPtr own = DistinctArgument(aggregate.call);
    auto grouping = std::ranges::find_if(groupings, [&](const AggregateNode& other) {
      const ExprPtr theirs = DistinctArgument(other.aggregates[0].call);
      return own && theirs ? *own == *theirs : own == theirs;
    });
    if (grouping == groupings.end()) grouping = groupings.insert(grouping, {node.keys, {}});
    grouping->aggregates.push_back(aggregate);
  }
  return groupings;
}

PlanPtr GroupedTwice(AggregateNode node, const PlanPtr& input) {
  const ExprPtr argument = DistinctArgument(node.aggregates[0].call);
  if (!argument) return Replan(std::move(node), {input});
  const std::string value = PrivateName("distinct");
  AggregateNode values{node.keys, {}};
  values.keys.push_back({value, argument});
  for (NamedExpr& key : node.keys) key.expr = ColumnRef(key.name);
  for (NamedAggregate& aggregate : node.aggregates) {
    aggregate.call.args = {ColumnRef(value)};
    aggregate.call.distinct = false;
  }
  return Replan(std::move(node), {Replan(std::move(values), {input})});
}

}  // namespace

PlanPtr SplitDistinct(const PlanPtr& root) {
  // Each grouping adds a join, and gets a copy of the input.
  constexpr size_t kMaxGroupings = 16;
  return TransformUp(root, [](const PlanPtr& plan, bool /*input_is_shared*/) {
    const auto* node = plan->as<AggregateNode>();
    if (node == nullptr || node->aggregates.empty()) return plan;
    const std::vector<AggregateNode> groupings = ByDistinctArgument(*node);
    if (groupings.size() > (node->keys.empty() ? kMaxGroupings : 1)) return plan;
    PlanPtr joined = GroupedTwice(groupings[0], plan->inputs[0]);
    for (const AggregateNode& grouping : std::span(groupings).subspan(1)) {
      joined = Replan(JoinNode{}, {joined, GroupedTwice(grouping, plan->inputs[0])});
    }
    return Selected(joined, plan->schema->names());
  });
}

}  // namespace tammar::internal

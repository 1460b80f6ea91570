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
  std::vector<AggregateNode> parts;
  for (const NamedAggregate& aggregate : node.aggregates) {
    const ExprPtr own = DistinctArgument(aggregate.call);
    auto part = std::ranges::find_if(parts, [&](const AggregateNode& other) {
      const ExprPtr theirs = DistinctArgument(other.aggregates[0].call);
      return own && theirs ? *own == *theirs : own == theirs;
    });
    if (part == parts.end()) part = parts.insert(part, {node.keys, {}});
    part->aggregates.push_back(aggregate);
  }
  return parts;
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
  // Each part adds a join, and gets a copy of the input.
  constexpr size_t kMaxParts = 16;
  return TransformUp(root, [](const PlanPtr& plan, bool /*input_is_shared*/) {
    const auto* node = plan->as<AggregateNode>();
    if (node == nullptr || node->aggregates.empty()) return plan;
    const std::vector<AggregateNode> parts = ByDistinctArgument(*node);
    if (parts.size() > (node->keys.empty() ? kMaxParts : 1)) return plan;
    PlanPtr joined = GroupedTwice(parts[0], plan->inputs[0]);
    for (const AggregateNode& part : std::span(parts).subspan(1)) {
      joined = Replan(JoinNode{}, {joined, GroupedTwice(part, plan->inputs[0])});
    }
    return Selected(joined, plan->schema->names());
  });
}

}  // namespace tammar::internal

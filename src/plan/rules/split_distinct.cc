#include <algorithm>

#include "expr/evaluator.h"
#include "plan/rules/rules.h"

namespace tammar::internal {

PlanPtr SplitDistinct(const PlanPtr& root) {
  return TransformUp(root, [](const PlanPtr& plan, bool /*input_is_shared*/) {
    const auto* node = plan->as<AggregateNode>();
    if (node == nullptr || node->aggregates.empty()) return plan;
    const Exprs& first = node->aggregates[0].call.args;
    const bool suits = std::ranges::all_of(node->aggregates, [&](const NamedAggregate& aggregate) {
      const AggregateCall& call = aggregate.call;
      return call.distinct && !call.filter && call.order.empty() && call.args.size() == 1 &&
             *call.args[0] == *first[0];
    });
    if (!suits || IsVolatile(first[0])) return plan;
    const std::string value = PrivateName("distinct");
    AggregateNode values{node->keys, {}};
    values.keys.push_back({value, first[0]});
    AggregateNode results = *node;
    for (NamedExpr& key : results.keys) key.expr = ColumnRef(key.name);
    for (NamedAggregate& aggregate : results.aggregates) {
      aggregate.call = {aggregate.call.function, {ColumnRef(value)}};
    }
    return Replan(std::move(results), {Replan(std::move(values), plan->inputs)});
  });
}

}  // namespace tammar::internal

// A DataStream keeps its rows in order by default. This rule removes that work wherever no consumer
// depends on the order: implied sorts and SourceOrderNodes go, and joins and user code take their
// unordered forms.
//
//   Aggregate sum(x)                Aggregate sum(x)
//     Lookup join on k = id   =>      Join on k = id
//       In source order                 Scan t
//         Scan t                        Scan u
//       Scan u
#include <algorithm>

#include "plan/order.h"
#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

struct OrderUse {
  bool is_used = true;
};

// Whether the order of an input can show in what the node's consumers see.
bool UsesOrder(const Plan& plan, size_t input, bool is_own_used) {
  if (const auto* node = plan.as<AggregateNode>()) return DependsOnOrder(*node);
  if (const auto* all = plan.as<UnionNode>()) return !all->order.empty();
  if (const auto* write = plan.as<WriteNode>()) return write->is_ordered;
  if (const auto* sort = plan.as<SortNode>()) return !sort->is_implied || is_own_used;
  if (plan.as<LookupJoinNode>() != nullptr) return input == 0 && is_own_used;
  if (const auto* user = plan.as<UserNode>()) {
    return user->needs_order || ((user->appends || user->keeps_order) && is_own_used);
  }
  if (IsAnyOf<FilterNode, ProjectNode, SourceOrderNode>(plan.node)) return is_own_used;
  return !IsAnyOf<JoinNode, WindowNode, UnnestNode, GramianNode, NearestNode>(plan.node);
}

PlanPtr PlainJoin(const LookupJoinNode& lookup, std::vector<PlanPtr> inputs) {
  JoinNode join{lookup.kind};
  for (size_t i = 0; i < lookup.left_keys.size(); ++i) {
    join.conditions.push_back(Call("=", {lookup.left_keys[i], lookup.right_keys[i]}));
  }
  return Replan(std::move(join), std::move(inputs));
}

class OrderDropper : public TopDownRule<OrderUse> {
 public:
  using TopDownRule::TopDownRule;

 private:
  PlanPtr Rewrite(const PlanPtr& plan, OrderUse request) override {
    std::vector<PlanPtr> inputs;
    for (const PlanPtr& input : plan->inputs) {
      inputs.push_back(Visit(input, {UsesOrder(*plan, inputs.size(), request.is_used)}));
    }
    if (request.is_used) return WithInputs(plan, std::move(inputs));
    const auto* sort = plan->as<SortNode>();
    if ((sort != nullptr && sort->is_implied) || plan->as<SourceOrderNode>() != nullptr) {
      return inputs[0];
    }
    if (const auto* lookup = plan->as<LookupJoinNode>()) {
      return PlainJoin(*lookup, std::move(inputs));
    }
    const auto* user = plan->as<UserNode>();
    if (user == nullptr || !user->keeps_order) return WithInputs(plan, std::move(inputs));
    UserNode unordered = *user;
    unordered.keeps_order = false;
    return Replan(std::move(unordered), std::move(inputs));
  }
};

}  // namespace

PlanPtr DropUnusedOrders(const PlanPtr& root) { return OrderDropper(root).Visit(root, {}); }

}  // namespace tammar::internal

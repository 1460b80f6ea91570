// An OR over several tables cannot be pushed down, but what it implies for each table can.
//
//   Join on (a = 1 AND b = 2) OR (a = 3 AND b = 4)
//     =>  Join on the same AND (a = 1 OR a = 3) AND (b = 2 OR b = 4)
//
// PushFilters then moves the new conditions to the tables of a and b.
#include <algorithm>

#include "expr/evaluator.h"
#include "plan/estimate.h"
#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

// What `condition` implies for the columns of `table` alone; null if nothing.
ExprPtr Implied(const ExprPtr& condition, const Schema& table) {
  if (Covers(table, condition)) {
    const bool is_safe = !IsVolatile(condition) && !CanFail(condition, table) &&
                         TypeOf(condition, table).is(TypeId::kBool);
    return is_safe ? condition : nullptr;
  }
  const bool is_or = condition->is_call("or");
  if (!is_or && !condition->is_call("and")) return nullptr;
  Exprs operands;
  for (const ExprPtr& arg : condition->args) {
    if (ExprPtr operand = Implied(arg, table)) {
      operands.push_back(std::move(operand));
    } else if (is_or) {
      return nullptr;
    }
  }
  if (operands.empty()) return nullptr;
  return operands.size() == 1 ? operands[0] : Call(condition->name, std::move(operands));
}

}  // namespace

PlanPtr FiltersFromDisjunctions(const PlanPtr& root) {
  Estimator estimator;
  return TransformUp(root, [&](const PlanPtr& plan, bool /*input_is_shared*/) {
    const auto* join = plan->as<JoinNode>();
    if (join == nullptr) return plan;
    JoinNode extended = *join;
    for (const ExprPtr& condition : join->conditions) {
      if (!condition->is_call("or")) continue;
      std::vector<const Plan*> origins;
      std::map<const Plan*, std::vector<Field>> tables;
      for (const std::string& name : ColumnsOf(condition)) {
        const PlanPtr& side = plan->inputs[plan->inputs[0]->schema->Find(name) ? 0 : 1];
        const Plan* origin = estimator.Of(side).columns.at(name).origin;
        if (!tables.contains(origin)) origins.push_back(origin);
        tables[origin].push_back({name, side->schema->TypeOf(name)});
      }
      for (const Plan* origin : origins) {
        const ExprPtr implied = Implied(condition, Schema(tables[origin]));
        if (implied && implied != condition) extended.conditions.push_back(implied);
      }
    }
    if (extended.conditions.size() == join->conditions.size()) return plan;
    return Replan(std::move(extended), plan->inputs);
  });
}

}  // namespace tammar::internal

// Takes the conjuncts that all operands of an OR share out of it. They can then become join keys,
// or be pushed down.
//
//   Filter (k = id AND a) OR (k = id AND b)   =>   Filter k = id AND (a OR b)
#include <algorithm>

#include "expr/evaluator.h"
#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

ExprPtr Factor(const ExprPtr& conjunct, const Schema& input) {
  if (!conjunct->is_call("or") || IsVolatile(conjunct)) return conjunct;
  Exprs common = Conjuncts(conjunct->args[0]);
  for (const ExprPtr& branch : conjunct->args) {
    const Exprs parts = Conjuncts(branch);
    std::erase_if(common, [&](const ExprPtr& part) { return !Contains(parts, part); });
  }
  std::erase_if(common, [&](const ExprPtr& part) {
    return CanFail(part, input) || !TypeOf(part, input).is(TypeId::kBool);
  });
  if (common.empty()) return conjunct;
  Exprs branches;
  for (const ExprPtr& branch : conjunct->args) {
    Exprs rest = Conjuncts(branch);
    std::erase_if(rest, [&](const ExprPtr& part) { return Contains(common, part); });
    if (rest.empty()) return Conjunction(std::move(common));
    branches.push_back(Conjunction(std::move(rest)));
  }
  common.push_back(Call("or", std::move(branches)));
  return Conjunction(std::move(common));
}

}  // namespace

PlanPtr FactorDisjunctions(const PlanPtr& root) {
  return TransformUp(root, [](const PlanPtr& plan, bool /*input_is_shared*/) {
    const auto* join = plan->as<JoinNode>();
    if (join == nullptr && plan->as<FilterNode>() == nullptr) return plan;
    const Exprs conjuncts = Conjuncts(Conjunction(ExprsOf(plan->node)));
    const auto is_or = [](const ExprPtr& conjunct) { return conjunct->is_call("or"); };
    if (std::ranges::none_of(conjuncts, is_or)) return plan;
    const SchemaPtr input = join == nullptr
                                ? plan->schema
                                : SideBySide(*plan->inputs[0]->schema, *plan->inputs[1]->schema);
    Exprs factored;
    for (const ExprPtr& conjunct : conjuncts) factored.push_back(Factor(conjunct, *input));
    if (factored == conjuncts) return plan;
    if (join == nullptr) return Filtered(plan->inputs[0], std::move(factored));
    return Replan(JoinNode{join->kind, Conjuncts(Conjunction(std::move(factored))), join->mark},
                  plan->inputs);
  });
}

}  // namespace tammar::internal

// Computes the coarser grouping sets of a ROLLUP or CUBE from finer ones, so that the input is
// aggregated only once.
//
//   Union                                 Union
//     Aggregate count(*) by a, b (rows)     F = Aggregate count(*) AS n by a, b (rows)
//     Aggregate count(*) by a (rows)    =>  G = Aggregate sum(n) AS n by a (F)
//     Aggregate count(*) (rows)             Aggregate sum(n) (G)
//
// Each set is computed from the nearest earlier one that has all its keys.
#include <algorithm>

#include "expr/evaluator.h"
#include "plan/rules/rules.h"
#include "plan/two_phase.h"

namespace tammar::internal {
namespace {

// The plan beneath the projections at the top of `plan` that may be computed again.
PlanPtr BelowProjections(PlanPtr plan) {
  while (plan->as<ProjectNode>() != nullptr &&
         std::ranges::none_of(ExprsOf(plan->node), IsVolatile)) {
    plan = plan->inputs[0];
  }
  return plan;
}

PlanPtr ProjectedLike(const PlanPtr& model, const PlanPtr& input) {
  if (model->as<ProjectNode>() == nullptr) return Selected(input, model->schema->names());
  return WithInputs(model, {ProjectedLike(model->inputs[0], input)});
}

bool HasKeysOf(const AggregateNode& fine, const AggregateNode& coarse) {
  return std::ranges::all_of(coarse.keys, [&](const NamedExpr& key) {
    const auto found = std::ranges::find(fine.keys, key.name, &NamedExpr::name);
    return found != fine.keys.end() && *found->expr == *key.expr;
  });
}

// Whether `plan` differs from the aggregation `finest` only in that it lacks some keys.
bool IsCoarser(const Plan& plan, const Plan& finest) {
  const auto same = [](const NamedAggregate& a, const NamedAggregate& b) {
    return a.name == b.name && a.call == b.call;
  };
  const auto* node = plan.as<AggregateNode>();
  const AggregateNode& fine = *finest.as<AggregateNode>();
  return node != nullptr && plan.inputs == finest.inputs && HasKeysOf(fine, *node) &&
         std::ranges::equal(node->aggregates, fine.aggregates, same);
}

PlanPtr RollUp(const PlanPtr& all) {
  std::vector<PlanPtr> sets;
  for (const PlanPtr& input : all->inputs) sets.push_back(BelowProjections(input));
  if (std::ranges::count(sets, sets[0]) > 1) return all;
  const Plan& finest = *sets[0];
  const auto* node = finest.as<AggregateNode>();
  if (node == nullptr || node->keys.empty() || std::ranges::any_of(ExprsOf(*node), IsVolatile) ||
      !std::ranges::all_of(sets, [&](const PlanPtr& set) { return IsCoarser(*set, finest); })) {
    return all;
  }
  const std::optional<TwoPhaseAggregates> phases =
      SplitIntoTwoPhases(node->aggregates, *finest.inputs[0]->schema);
  if (!phases) return all;
  std::vector<PlanPtr> levels = {Replan(AggregateNode{node->keys, phases->partial}, finest.inputs)};
  for (size_t i = 1; i < sets.size(); ++i) {
    AggregateNode coarse{sets[i]->as<AggregateNode>()->keys, phases->combining};
    size_t source = i - 1;
    while (!HasKeysOf(*sets[source]->as<AggregateNode>(), coarse)) --source;
    for (NamedExpr& key : coarse.keys) key.expr = ColumnRef(key.name);
    levels.push_back(Replan(std::move(coarse), {levels[source]}));
  }
  for (size_t i = 0; i < levels.size(); ++i) {
    levels[i] = ProjectedLike(all->inputs[i], phases->Finish(levels[i]));
  }
  return WithInputs(all, std::move(levels));
}

}  // namespace

PlanPtr RollUpGroups(const PlanPtr& root) {
  return TransformUp(root, [](const PlanPtr& plan, bool /*input_is_shared*/) {
    return plan->as<UnionNode>() != nullptr ? RollUp(plan) : plan;
  });
}

}  // namespace tammar::internal

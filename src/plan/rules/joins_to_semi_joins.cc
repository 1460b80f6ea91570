// An inner join need not repeat the rows of one side if only that side's columns are read, and if
// the consumers ignore duplicates.
//
//   Aggregate max(price)            Aggregate max(price)
//     Project price           =>      Project price
//       Join inner on id = item         Join semi on id = item
//         Scan items                      Scan items
//         Scan sales                      Scan sales
#include <algorithm>
#include <ranges>

#include "expr/evaluator.h"
#include "ops/aggregate/function.h"
#include "plan/estimate.h"
#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

bool IgnoresDuplicates(const NamedAggregate& aggregate) {
  return aggregate.call.distinct || !FunctionOf(aggregate.call).depends_on_duplicates;
}

// Whether it matters to `consumer` how often a row of one of its inputs comes. `is_counted` says
// the same of the consumer's own rows.
bool CountsRows(const Plan& consumer, size_t input, bool is_counted) {
  if (std::ranges::any_of(ExprsOf(consumer.node), IsVolatile)) return true;
  if (const auto* groups = consumer.as<AggregateNode>()) {
    return !std::ranges::all_of(groups->aggregates, IgnoresDuplicates);
  }
  if (const auto* join = consumer.as<JoinNode>()) {
    const bool is_emitted = input == 0 ? OutputsLeft(join->kind) : OutputsRight(join->kind);
    return join->kind == JoinKind::kSingle || (is_emitted && is_counted);
  }
  return is_counted || !IsAnyOf<FilterNode, ProjectNode, UnionNode>(consumer.node);
}

// The projections of inner joins whose consumers all ignore duplicate rows.
PlanSet UncountedProjections(const PlanPtr& root) {
  PlanSet counted = {root.get()};
  PlanSet projections;
  const PlanSet shared = SharedNodes(root);
  const std::vector<PlanPtr> plans = InputsFirst(root);
  for (const PlanPtr& plan : std::views::reverse(plans)) {
    for (size_t i = 0; i < plan->inputs.size(); ++i) {
      if (CountsRows(*plan, i, counted.contains(plan.get()))) counted.insert(plan->inputs[i].get());
    }
    if (plan->as<ProjectNode>() == nullptr) continue;
    const Plan* input = plan->inputs[0].get();
    const auto* join = input->as<JoinNode>();
    const bool is_own_join = join != nullptr && !shared.contains(input);
    if (is_own_join && join->kind == JoinKind::kInner && !counted.contains(input)) {
      projections.insert(plan.get());
    }
  }
  return projections;
}

}  // namespace

PlanPtr JoinsToSemiJoins(const PlanPtr& root) {
  // A join that repeats fewer rows than this is left to the rules for inner joins.
  constexpr double kMinGrowth = 2;
  const PlanSet uncounted = UncountedProjections(root);
  if (uncounted.empty()) return root;
  Estimator estimator;
  std::unordered_map<const Plan*, PlanPtr> rewritten;
  for (const PlanPtr& plan : InputsFirst(root)) {
    std::vector<PlanPtr> inputs;
    for (const PlanPtr& input : plan->inputs) inputs.push_back(rewritten[input.get()]);
    PlanPtr& result = rewritten[plan.get()];
    result = WithInputs(plan, inputs);
    if (!uncounted.contains(plan.get())) continue;
    const PlanPtr& join = inputs[0];
    for (const size_t side : {0, 1}) {
      const PlanPtr& kept = join->inputs[side];
      const auto is_kept = [&](const ExprPtr& expr) { return Covers(*kept->schema, expr); };
      if (!std::ranges::all_of(ExprsOf(plan->node), is_kept)) continue;
      if (estimator.Of(join).rows < kMinGrowth * estimator.Of(kept).rows) continue;
      const JoinNode semi{JoinKind::kSemi, join->as<JoinNode>()->conditions};
      result = Replan(plan->node, {Replan(semi, {kept, join->inputs[1 - side]})});
    }
  }
  return rewritten[root.get()];
}

}  // namespace tammar::internal

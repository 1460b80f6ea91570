#include "plan/subquery.h"

#include <algorithm>

#include "expr/evaluator.h"
#include "plan/quantified.h"

namespace tammar::internal {
namespace {

Decorrelated Decorrelate(const PlanPtr& outer, const PlanPtr& subquery) {
  const Correlation correlation(outer, subquery);
  std::optional<Decorrelated> lifted = LiftConditions(correlation, subquery);
  return lifted ? *std::move(lifted) : JoinDomain(correlation, subquery);
}

// Handles a scalar subquery that is an aggregation without keys. It has exactly one row for each
// outer row, so no check for a second is needed. The projections above the aggregation are computed
// after the left join, once a missing group has got the aggregates' values for no rows.
std::optional<JoinedSubquery> JoinAggregate(const PlanPtr& outer, const PlanPtr& subquery) {
  const Correlation correlation(outer, subquery);
  ExprPtr value = ColumnRef((*subquery->schema)[0].name);
  PlanPtr plan = subquery;
  for (; plan->as<ProjectNode>() != nullptr; plan = plan->inputs[0]) {
    value = Substitute(value, Definitions(plan->as<ProjectNode>()->columns));
  }
  const auto* node = plan->as<AggregateNode>();
  if (node == nullptr || !node->keys.empty()) return std::nullopt;
  if (correlation.columns().empty()) {
    return JoinedSubquery{MakePlan(JoinNode{}, {outer, subquery}),
                          ColumnRef((*subquery->schema)[0].name)};
  }
  const auto is_correlated = [&](const ExprPtr& expr) { return correlation.Touches(expr); };
  if (std::ranges::any_of(ExprsOf(*node), is_correlated)) return std::nullopt;
  AggregateNode renamed = *node;
  Replacements results;
  for (auto& [name, call] : renamed.aggregates) {
    const std::string old_name = std::exchange(name, PrivateName(name));
    results[old_name] = OrValueOfNoRows(call, ColumnRef(name));
  }
  std::optional<Decorrelated> inner = LiftConditions(correlation, plan->inputs[0]);
  if (inner) inner = GroupByConditions(correlation, std::move(renamed), *inner);
  if (!inner) return std::nullopt;
  return JoinedSubquery{
      MakePlan(JoinNode{JoinKind::kLeft, inner->conditions}, {outer, inner->plan}),
      correlation.Resolve(Substitute(value, results))};
}

}  // namespace

JoinedSubquery JoinScalarSubquery(PlanPtr outer, const PlanPtr& subquery) {
  if (std::optional<JoinedSubquery> joined = JoinAggregate(outer, subquery)) return *joined;
  const Decorrelated inner = Decorrelate(outer, subquery);
  return {MakePlan(JoinNode{JoinKind::kSingle, inner.conditions}, {std::move(outer), inner.plan}),
          ColumnRef((*subquery->schema)[0].name)};
}

JoinedSubquery JoinExists(const PlanPtr& outer, const PlanPtr& subquery) {
  // Only the number of rows matters, and only whether it is zero.
  PlanPtr rows = subquery;
  const auto is_needless = [](const Plan& plan) {
    const auto* limit = plan.as<LimitNode>();
    const auto* sort = plan.as<SortNode>();
    return plan.as<ProjectNode>() != nullptr || (sort != nullptr && sort->limit != 0) ||
           (limit != nullptr && limit->offset == 0 && limit->count > 0);
  };
  while (is_needless(*rows)) rows = rows->inputs[0];
  Decorrelated inner = Decorrelate(outer, Selected(rows, {}));
  if (inner.conditions.empty()) inner.plan = MakePlan(LimitNode{0, 1}, {inner.plan});
  return MarkJoin(outer, inner, nullptr);
}

JoinedSubquery JoinAny(const PlanPtr& outer, const PlanPtr& subquery, const ExprPtr& comparison,
                       bool null_is_false) {
  return CompareWithAny(outer, Decorrelate(outer, subquery), comparison, null_is_false);
}

PlanPtr JoinLateral(PlanPtr outer, const PlanPtr& subquery, JoinKind kind,
                    std::vector<ExprPtr> conditions) {
  const Decorrelated inner = Decorrelate(outer, subquery);
  conditions.insert(conditions.begin(), inner.conditions.begin(), inner.conditions.end());
  const SchemaPtr both = SideBySide(*outer->schema, *subquery->schema);
  return Selected(MakePlan(JoinNode{kind, std::move(conditions)}, {std::move(outer), inner.plan}),
                  both->names());
}

PlanPtr WithPrivateNames(const PlanPtr& plan) {
  std::vector<NamedExpr> columns = ColumnRefs(plan->schema->names());
  for (NamedExpr& column : columns) column.name = PrivateName(column.name);
  return MakePlan(ProjectNode{std::move(columns)}, {plan});
}

}  // namespace tammar::internal

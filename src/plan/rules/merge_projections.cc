// Merges a projection into the projection or scan beneath it, and drops one that changes nothing.
//
//   Project y * 2 AS z          =>   Project (x + 1) * 2 AS z
//     Project x + 1 AS y
#include <algorithm>

#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

constexpr size_t kLargestMergedExpr = 100;

// A lambda runs many times a row, so a use in it counts as several.
void CountUses(const Expr& expr, const Schema& schema, std::vector<int>& uses, int weight = 1) {
  if (expr.is(Expr::Kind::kColumn)) uses[schema.IndexOf(expr.name)] += weight;
  if (expr.is(Expr::Kind::kLambda)) weight = 2;
  for (const ExprPtr& arg : expr.args) CountUses(*arg, schema, uses, weight);
}

// Whether merging computes nothing twice and keeps expressions small. `between` is the schema of
// `lower`.
bool CanMerge(const std::vector<NamedExpr>& upper, const std::vector<NamedExpr>& lower,
              const Schema& between) {
  if (AreColumnRefs(lower)) return true;
  const auto is_large = [](const NamedExpr& column) {
    return TreeSize(column.expr, kLargestMergedExpr) == kLargestMergedExpr;
  };
  if (std::ranges::any_of(upper, is_large)) return false;
  if (!AreColumnRefs(upper) && std::ranges::any_of(lower, is_large)) return false;
  std::vector<int> uses(lower.size());
  for (const NamedExpr& column : upper) CountUses(*column.expr, between, uses);
  for (size_t i = 0; i < lower.size(); ++i) {
    if (uses[i] > 1 && !lower[i].expr->is(Expr::Kind::kColumn)) return false;
  }
  return true;
}

std::vector<NamedExpr> Merge(std::vector<NamedExpr> upper, const std::vector<NamedExpr>& lower,
                             const Schema& between) {
  for (auto& [name, expr] : upper) {
    if (expr->is(Expr::Kind::kColumn)) {
      expr = WithFixedType(lower[between.IndexOf(expr->name)].expr);
      continue;
    }
    Replacements definitions;
    for (const std::string& read : ColumnsOf(expr)) {
      definitions[read] = WithFixedType(lower[between.IndexOf(read)].expr);
    }
    expr = Substitute(expr, definitions);
  }
  return upper;
}

}  // namespace

PlanPtr MergeProjections(const PlanPtr& root) {
  return TransformUp(root, [](const PlanPtr& plan, bool input_is_shared) -> PlanPtr {
    const auto* upper = plan->as<ProjectNode>();
    if (upper == nullptr) return plan;
    const PlanPtr& input = plan->inputs[0];
    if (AreIdentity(upper->columns, *input->schema)) return input;
    if (input_is_shared) return plan;
    if (const auto* scan = input->as<ScanNode>();
        scan != nullptr && AreColumnRefs(upper->columns)) {
      ScanNode merged = *scan;
      merged.columns = Merge(upper->columns, scan->columns, *input->schema);
      return MakePlanUnchecked(std::move(merged), {}, plan->schema);
    }
    const auto* lower = input->as<ProjectNode>();
    if (lower == nullptr || !CanMerge(upper->columns, lower->columns, *input->schema)) return plan;
    return MakePlanUnchecked(ProjectNode{Merge(upper->columns, lower->columns, *input->schema)},
                             input->inputs, plan->schema);
  });
}

}  // namespace tammar::internal

#include <algorithm>

#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

constexpr size_t kLargestMergedExpr = 100;

// A lambda runs many times a row, so a use in it counts as several.
void CountUses(const Expr& expr, std::map<std::string, int>& uses, int weight = 1) {
  if (expr.is(Expr::Kind::kColumn)) uses[expr.name] += weight;
  if (expr.is(Expr::Kind::kLambda)) weight = 2;
  for (const ExprPtr& arg : expr.args) CountUses(*arg, uses, weight);
}

bool CanMerge(const std::vector<NamedExpr>& upper, const std::vector<NamedExpr>& lower) {
  if (AreBare(lower)) return true;
  const auto is_large = [](const NamedExpr& column) {
    return TreeSize(column.expr, kLargestMergedExpr) == kLargestMergedExpr;
  };
  if (std::ranges::any_of(upper, is_large)) return false;
  if (!AreBare(upper) && std::ranges::any_of(lower, is_large)) return false;
  std::map<std::string, int> uses;
  for (const NamedExpr& column : upper) CountUses(*column.expr, uses);
  return std::ranges::all_of(lower, [&](const NamedExpr& column) {
    return column.expr->is(Expr::Kind::kColumn) || uses[column.name] <= 1;
  });
}

std::vector<NamedExpr> Merge(std::vector<NamedExpr> upper, const std::vector<NamedExpr>& lower) {
  const Replacements definitions = Definitions(lower);
  for (auto& [name, expr] : upper) {
    expr =
        expr->is(Expr::Kind::kColumn) ? definitions.at(expr->name) : Substitute(expr, definitions);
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
    if (const auto* scan = input->as<ScanNode>(); scan != nullptr && AreBare(upper->columns)) {
      ScanNode merged = *scan;
      merged.columns = Merge(upper->columns, scan->columns);
      return Replan(std::move(merged), {});
    }
    const auto* lower = input->as<ProjectNode>();
    if (lower == nullptr || !CanMerge(upper->columns, lower->columns)) return plan;
    // Typing all that has been merged again at each step of a long chain would take seconds.
    return std::make_shared<const Plan>(Plan{ProjectNode{Merge(upper->columns, lower->columns)},
                                             input->inputs, plan->schema, input->depth});
  });
}

}  // namespace tammar::internal

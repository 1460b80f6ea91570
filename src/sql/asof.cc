// ASOF JOIN: equalities, and one inequality between the two sides.
#include "plan/order.h"
#include "plan/rewrite.h"
#include "sql/binder.h"

namespace tammar::internal::sql {
namespace {

bool IsOver(const PlanPtr& plan, const ExprPtr& value) {
  return !ColumnsOf(value).empty() && Covers(*plan->schema, value);
}

// The operator takes bare columns.
ExprPtr AsColumnOf(const Environment& env, PlanPtr& plan, const ExprPtr& value) {
  if (value->is(Expr::Kind::kColumn)) return value;
  const std::string id = env.statement->NewId("key");
  plan = Extended(plan, {{id, value}});
  return ColumnRef(id);
}

}  // namespace

PlanPtr JoinAsof(const Environment& env, const PlanPtr& left, const PlanPtr& right, JoinKind kind,
                 const std::vector<ExprPtr>& conditions, ast::Span span) {
  static const NameSet kComparisons = {"=", "<", "<=", ">", ">="};
  if (kind != JoinKind::kInner && kind != JoinKind::kLeft)
    env.Refuse(span, "an ASOF JOIN other than inner or left");
  AsofOptions options;
  PlanPtr wider_left = left;
  PlanPtr wider_right = right;
  int inequalities = 0;
  for (const ExprPtr& test : conditions) {
    const bool is_comparison = test->is(Expr::Kind::kCall) && kComparisons.contains(test->name);
    const bool is_mirrored = is_comparison && IsOver(right, test->args[0]);
    if (!is_comparison || !IsOver(left, test->args[is_mirrored ? 1 : 0]) ||
        !IsOver(right, test->args[is_mirrored ? 0 : 1])) {
      env.Refuse(span, "an ASOF JOIN condition other than =, <, <=, > or >= between its sides");
    }
    const ExprPtr of_left = AsColumnOf(env, wider_left, test->args[is_mirrored ? 1 : 0]);
    const ExprPtr of_right = AsColumnOf(env, wider_right, test->args[is_mirrored ? 0 : 1]);
    if (test->name == "=") {
      options.left.keys.push_back(of_left);
      options.right.keys.push_back(of_right);
      continue;
    }
    ++inequalities;
    options.left.time = of_left;
    options.right.time = of_right;
    options.is_strict = test->name.size() == 1;
    options.direction = test->name.starts_with('>') != is_mirrored ? AsofDirection::kBackward
                                                                   : AsofDirection::kForward;
  }
  if (inequalities != 1)
    env.Fail(span, "an ASOF JOIN needs exactly one of <, <=, > and >= between its sides");
  options.columns = ColumnRefs(wider_right->schema->names());
  PlanPtr joined = AsofPlan(options, wider_left, wider_right);
  if (kind == JoinKind::kInner)
    joined = Filtered(joined, {Call("is_not_null", {options.right.time})});
  return Selected(joined, SideBySide(*left->schema, *right->schema)->names());
}

}  // namespace tammar::internal::sql

// Evaluates constant expressions, and replaces the nodes that can give no rows by an empty table.
//
//   Filter x > 1 + 2 AND true   =>   Filter x > 3
//   Filter 1 = 2                =>   Scan values (0 rows)
#include <algorithm>

#include "expr/evaluator.h"
#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

bool IsConstant(const ExprPtr& expr) {
  return expr->is(Expr::Kind::kLiteral) ||
         (expr->is(Expr::Kind::kCast) && expr->args[0]->is(Expr::Kind::kLiteral) &&
          expr->args[0]->value.type() == expr->type);
}

// Drops the operands of AND or OR that decide nothing, or all if one decides everything.
ExprPtr SimplifyLogic(const ExprPtr& expr) {
  const bool is_and = expr->is_call("and");
  if (!is_and && !expr->is_call("or")) return expr;
  ExprPtr deciding = Literal(Value::Bool(!is_and));
  if (Contains(expr->args, deciding)) return deciding;
  Exprs args = expr->args;
  std::erase_if(args, [&](const ExprPtr& arg) { return arg->value == Value::Bool(is_and); });
  if (args.empty() || args.size() == expr->args.size()) return expr;
  return args.size() == 1 ? CastTo(args[0], TypeId::kBool) : Call(expr->name, std::move(args));
}

class ConstantFolder {
 public:
  ExprPtr Fold(const ExprPtr& expr) {
    if (expr->is(Expr::Kind::kColumn) || IsConstant(expr)) return expr;
    ExprPtr& folded = done_[expr];
    if (!folded) folded = FoldNew(expr);
    return folded;
  }

 private:
  ExprPtr FoldNew(ExprPtr expr) {
    expr = MapChildren(expr, [this](const ExprPtr& child) { return Fold(child); });
    if (!std::ranges::all_of(expr->args, IsConstant) || IsVolatile(expr)) {
      return SimplifyLogic(expr);
    }
    try {
      if (TypeOf(expr, *no_columns_).is(TypeId::kNested)) return expr;
      return Constant(EvaluateConstant(expr));
    } catch (const Error&) {
      return expr;  // It is an error only if a row reaches it.
    }
  }

  SchemaPtr no_columns_ = MakeSchema({});
  std::unordered_map<ExprPtr, ExprPtr> done_;
};

// REQUIRES: `condition` is constant.
bool IsTrue(const ExprPtr& condition) {
  return EvaluateConstant(CastTo(condition, TypeId::kBool)) == Value::Bool(true);
}

bool IsNeverTrue(const ExprPtr& condition) { return IsConstant(condition) && !IsTrue(condition); }

// Whether a node is sure to give no rows, where `empty` has the inputs that are.
bool GivesNoRows(const Plan& plan, const PlanSet& empty) {
  const auto is_empty = [&](const PlanPtr& input) { return empty.contains(input.get()); };
  if (const auto* filter = plan.as<FilterNode>(); filter != nullptr) {
    return IsNeverTrue(filter->condition) || is_empty(plan.inputs[0]);
  }
  if (const auto* limit = plan.as<LimitNode>()) {
    return limit->count == 0 || is_empty(plan.inputs[0]);
  }
  if (const auto* sort = plan.as<SortNode>()) return sort->limit == 0 || is_empty(plan.inputs[0]);
  if (const auto* node = plan.as<AggregateNode>()) {
    return !node->keys.empty() && is_empty(plan.inputs[0]);
  }
  if (const auto* join = plan.as<JoinNode>()) {
    const bool lacks_left = is_empty(plan.inputs[0]);
    const bool lacks_right = is_empty(plan.inputs[1]);
    return (lacks_left || lacks_right || std::ranges::any_of(join->conditions, IsNeverTrue)) &&
           (lacks_left || !KeepsUnmatchedLeft(join->kind)) &&
           (lacks_right || !KeepsUnmatchedRight(join->kind));
  }
  return IsAnyOf<ProjectNode, WindowNode, UnnestNode, UnionNode>(plan.node) &&
         std::ranges::all_of(plan.inputs, is_empty);
}

// Rewrites a full join whose condition is never true as the union of its sides, padded with nulls.
// The join would try all pairs of rows, and no filter can be pushed into its sides.
PlanPtr WithoutMatches(const Plan& full_join) {
  std::vector<PlanPtr> sides;
  for (const PlanPtr& side : full_join.inputs) {
    const Names own = side->schema->names();
    std::vector<NamedExpr> columns;
    for (const auto& [name, type] : full_join.schema->fields()) {
      const bool is_own = std::ranges::count(own, name) > 0;
      columns.push_back({name, is_own ? ColumnRef(name) : CastTo(Literal(Value()), type)});
    }
    sides.push_back(Projected(side, std::move(columns)));
  }
  return MakePlan(UnionNode{}, std::move(sides));
}

}  // namespace

PlanPtr FoldConstants(const PlanPtr& root) {
  ConstantFolder folder;
  PlanSet empty;
  return TransformUp(root, [&](PlanPtr plan, bool /*input_is_shared*/) {
    plan = WithExprs(plan, [&](const ExprPtr& expr) { return folder.Fold(expr); });
    if (GivesNoRows(*plan, empty) && !HasUnknownType(plan->schema->fields())) {
      plan = EmptyPlan(plan->schema);
      empty.insert(plan.get());
    }
    const auto* join = plan->as<JoinNode>();
    if (join != nullptr && join->kind == JoinKind::kFull &&
        std::ranges::any_of(join->conditions, IsNeverTrue) &&
        !HasUnknownType(plan->schema->fields())) {
      return WithoutMatches(*plan);
    }
    const auto* filter = plan->as<FilterNode>();
    const bool passes_all =
        filter != nullptr && IsConstant(filter->condition) && IsTrue(filter->condition);
    return passes_all ? plan->inputs[0] : plan;
  });
}

}  // namespace tammar::internal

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

class Folder {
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
    if (!std::ranges::all_of(expr->args, IsConstant) || IsVolatile(expr))
      return SimplifyLogic(expr);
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

}  // namespace

PlanPtr FoldConstants(const PlanPtr& root) {
  Folder folder;
  return TransformUp(root, [&](PlanPtr plan, bool /*input_is_shared*/) {
    Plan::Node node = MapExprs(plan->node, [&](const ExprPtr& e) { return folder.Fold(e); });
    if (ExprsOf(node) != ExprsOf(plan->node)) plan = Replan(std::move(node), plan->inputs);
    const auto* filter = plan->as<FilterNode>();
    if (filter == nullptr || !IsConstant(filter->condition)) return plan;
    if (filter->condition->value == Value::Bool(true)) return plan->inputs[0];
    return HasUnknownType(plan->schema->fields()) ? plan : EmptyPlan(plan->schema);
  });
}

}  // namespace tammar::internal

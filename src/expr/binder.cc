#include "expr/binder.h"

#include "expr/print.h"
#include "expr/registry.h"

namespace tammar::internal {
namespace {

bool IsEqualityWithLiteral(const Expr& expr) {
  return expr.is_call("=") && expr.args.size() == 2 && expr.args[0]->is(Expr::Kind::kColumn) &&
         expr.args[1]->is(Expr::Kind::kLiteral);
}

// Turns each run of `x = 1 OR x = 2 ...` into one IN.
std::vector<ExprPtr> MergeEqualities(const std::vector<ExprPtr>& disjuncts) {
  std::vector<ExprPtr> merged;
  for (size_t i = 0; i < disjuncts.size();) {
    const ExprPtr& first = disjuncts[i++];
    std::vector<ExprPtr> list = first->args;
    while (i < disjuncts.size() && IsEqualityWithLiteral(*first) &&
           IsEqualityWithLiteral(*disjuncts[i]) && disjuncts[i]->args[0]->name == list[0]->name &&
           disjuncts[i]->args[1]->value.type() == list[1]->value.type()) {
      list.push_back(disjuncts[i++]->args[1]);
    }
    merged.push_back(list.size() > first->args.size() ? Call("in", std::move(list)) : first);
  }
  return merged;
}

}  // namespace

NodePtr Binder::Bind(const ExprPtr& expr) {
  for (auto [at, end] = by_hash_.equal_range(expr->hash); at != end; ++at) {
    const auto& [known, node] = at->second;
    if (known == expr || (!node->is_volatile && *known == *expr)) return node;
  }
  NodePtr node = BindNew(*expr);
  if (node->is_literal && !expr->is(Expr::Kind::kLiteral)) {
    // Such as a cast that changes nothing: its type is settled.
    node = ConstantNode(node->value());
  }
  by_hash_.emplace(expr->hash, std::pair(expr, node));
  return node;
}

NodePtr Binder::BindNew(const Expr& expr) {
  switch (expr.kind) {
    case Expr::Kind::kColumn: {
      const size_t index = schema_.IndexOf(expr.name);
      return InputNode(index, schema_[index].type);
    }
    case Expr::Kind::kOuterColumn:
      return OpaqueNode(expr.type);
    case Expr::Kind::kLiteral: {
      NodePtr literal = ConstantNode(expr.value);
      literal->is_literal = true;
      return literal;
    }
    case Expr::Kind::kCast:
      return CastNode(Bind(expr.args[0]), expr.type);
    case Expr::Kind::kTryCast:
      return CastNode(Bind(expr.args[0]), expr.type, CastMode::kTry);
    case Expr::Kind::kCall: {
      Nodes args;
      for (const ExprPtr& arg : expr.name == "or" ? MergeEqualities(expr.args) : expr.args) {
        args.push_back(Bind(arg));
      }
      return CallNode(expr.name, args);
    }
    default:
      Fail(Fault::kQuery, "the aggregate ", ToSql(*expr.aggregate), " cannot be used here");
  }
}

}  // namespace tammar::internal

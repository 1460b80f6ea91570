#include "expr/binder.h"

#include "expr/print.h"
#include "expr/registry.h"

namespace tammar::internal {
namespace {

// A literal, perhaps with a type, as in DATE '2024-01-01'.
bool IsWritten(const ExprPtr& expr) {
  return (expr->is(Expr::Kind::kCast) ? expr->args[0] : expr)->is(Expr::Kind::kLiteral);
}

}  // namespace

// Turns `x = 1 OR ... OR x = 2` into one IN, and `x <> 1 AND ... AND x <> 2` into one NOT IN. It
// takes the place of the first, so what follows is guarded no less.
Nodes Binder::BindConnected(const Expr& expr) {
  const bool is_or = expr.name == "or";
  std::vector<Nodes> tests;  // One operand, or else the arguments of an IN.
  std::unordered_multimap<const Node*, size_t> by_subject;
  for (const ExprPtr& operand : expr.args) {
    const std::vector<ExprPtr>& sides = operand->args;
    if (!operand->is_call(is_or ? "=" : "<>") || sides.size() != 2 ||
        IsWritten(sides[0]) == IsWritten(sides[1])) {
      tests.push_back({Bind(operand)});
      continue;
    }
    const NodePtr subject = Bind(sides[IsWritten(sides[0]) ? 1 : 0]);
    const NodePtr item = Bind(sides[IsWritten(sides[0]) ? 0 : 1]);
    const auto [begin, end] = by_subject.equal_range(subject.get());
    const auto known = std::find_if(begin, end, [&](const auto& entry) {
      const Node& first = *tests[entry.second][1];
      return first.type == item->type && first.is_literal == item->is_literal;
    });
    if (known != end) {
      tests[known->second].push_back(item);
    } else {
      by_subject.emplace(subject.get(), tests.size());
      tests.push_back({subject, item});
    }
  }
  Nodes operands;
  for (const Nodes& test : tests) {
    if (test.size() <= 2) {
      operands.push_back(test.size() == 1 ? test[0] : CallNode(is_or ? "=" : "<>", test));
    } else {
      operands.push_back(is_or ? CallNode("in", test) : CallNode("not", {CallNode("in", test)}));
    }
  }
  return operands;
}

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
      if (expr.name == "or" || expr.name == "and") return CallNode(expr.name, BindConnected(expr));
      Nodes args;
      for (const ExprPtr& arg : expr.args) args.push_back(Bind(arg));
      return CallNode(expr.name, args);
    }
    default:
      Fail(Fault::kQuery, "the aggregate ", ToSql(*expr.aggregate), " cannot be used here");
  }
}

}  // namespace tammar::internal

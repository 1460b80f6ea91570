#include "expr/binder.h"

#include "expr/lambda.h"
#include "expr/print.h"
#include "expr/registry.h"
#include "expr/scalar_code.h"

namespace tammar::internal {
namespace {

// A typed literal such as DATE '2024-01-01' is a cast of a literal.
bool IsLiteralOrCastOfOne(const ExprPtr& expr) {
  return (expr->is(Expr::Kind::kCast) ? expr->args[0] : expr)->is(Expr::Kind::kLiteral);
}

bool IsLambda(const ExprPtr& expr) { return expr->is(Expr::Kind::kLambda); }

}  // namespace

Binder::Binder(Binder& outer, const Expr& lambda, std::span<const Type> types)
    : schema_(outer.schema_), outer_(&outer), lambda_depth_(outer.lambda_depth_ + 1) {
  // list_reduce may bind its lambda twice, so the work can double with each level.
  constexpr int kDeepestLambda = 16;
  if (lambda_depth_ > kDeepestLambda) {
    Fail(Fault::kQuery, "lambdas are nested more than ", kDeepestLambda, " levels deep");
  }
  for (size_t i = 0; i + 1 < lambda.args.size(); ++i) {
    parameters_.push_back({lambda.args[i]->name, types[i]});
  }
}

// Binds the operands of an AND or an OR. It merges `x = 1 OR ... OR x = 2` into one IN, and `x <> 1
// AND ... AND x <> 2` into one NOT IN. The merged test takes the place of the first comparison, so
// every later operand is still guarded by it.
Nodes Binder::BindConnected(const Expr& expr) {
  const bool is_or = expr.name == "or";
  std::vector<Nodes> tests;  // One operand, or else the arguments of an IN.
  std::unordered_multimap<const Node*, size_t> by_subject;
  for (const ExprPtr& operand : expr.args) {
    const std::vector<ExprPtr>& sides = operand->args;
    if (!operand->is_call(is_or ? "=" : "<>") || sides.size() != 2 ||
        IsLiteralOrCastOfOne(sides[0]) == IsLiteralOrCastOfOne(sides[1])) {
      tests.push_back({Bind(operand)});
      continue;
    }
    const NodePtr subject = Bind(sides[IsLiteralOrCastOfOne(sides[0]) ? 1 : 0]);
    const NodePtr item = Bind(sides[IsLiteralOrCastOfOne(sides[0]) ? 0 : 1]);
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
    if (test.size() == 1) {
      operands.push_back(test[0]);
    } else if (test.size() == 2) {
      operands.push_back(CallNode(is_or ? "=" : "<>", test));
    } else {
      const NodePtr is_in = CallNode("in", test);
      operands.push_back(is_or ? is_in : CallNode("not", {is_in}));
    }
  }
  return operands;
}

NodePtr Binder::Bind(const ExprPtr& expr) {
  for (auto [at, end] = by_hash_.equal_range(expr->hash); at != end; ++at) {
    const auto& [known, node] = at->second;
    if (known == expr || (!node->is_volatile && *known == *expr)) return node;
  }
  NodePtr node = BindNew(expr);
  if (node->is_literal && !expr->is(Expr::Kind::kLiteral)) {
    // The literal went through something like a cast to its own type. That fixes its type, so it
    // must no longer adapt to other operands.
    node = ConstantNode(node->value());
  }
  by_hash_.emplace(expr->hash, std::pair(expr, node));
  return node;
}

NodePtr Binder::BindNew(const ExprPtr& expr) {
  switch (expr->kind) {
    case Expr::Kind::kColumn:
    case Expr::Kind::kOuterColumn:
    case Expr::Kind::kLambdaParameter:
      return BindReference(expr);
    case Expr::Kind::kLiteral: {
      NodePtr literal = ConstantNode(expr->value);
      literal->is_literal = true;
      return literal;
    }
    case Expr::Kind::kCast:
      return CastNode(Bind(expr->args[0]), expr->type);
    case Expr::Kind::kTryCast:
      return CastNode(Bind(expr->args[0]), expr->type, CastMode::kTry);
    case Expr::Kind::kCall:
      return BindCall(*expr);
    case Expr::Kind::kLambda:
      Fail(Fault::kQuery, "the lambda ", ToSql(expr), " cannot be used here");
    default:
      Fail(Fault::kQuery, "the aggregate ", ToSql(*expr->aggregate), " cannot be used here");
  }
}

NodePtr Binder::BindReference(const ExprPtr& reference) {
  const bool is_parameter = reference->is(Expr::Kind::kLambdaParameter);
  const auto own = std::ranges::find(parameters_, reference->name, &Field::name);
  if (is_parameter && own != parameters_.end()) {
    return InputNode(own - parameters_.begin(), own->type);
  }
  if (outer_ != nullptr) {
    captures_.push_back(outer_->Bind(reference));
    return InputNode(parameters_.size() + captures_.size() - 1, captures_.back()->type);
  }
  if (is_parameter) {
    Fail(Fault::kQuery, "the parameter ", ToSql(reference), " cannot be used outside its lambda");
  }
  if (reference->is(Expr::Kind::kOuterColumn)) return OpaqueNode(reference->type);
  const size_t index = schema_.IndexOf(reference->name);
  return InputNode(index, schema_[index].type);
}

NodePtr Binder::BindCall(const Expr& call) {
  if (call.name == "or" || call.name == "and") return CallNode(call.name, BindConnected(call));
  const auto lambda = std::ranges::find_if(call.args, IsLambda);
  if (lambda != call.args.end()) return BindHigherOrder(call, lambda - call.args.begin());
  Nodes args;
  for (const ExprPtr& arg : call.args) args.push_back(Bind(arg));
  return call.code ? UserFunctionNode(call.code, std::move(args)) : CallNode(call.name, args);
}

NodePtr Binder::BindHigherOrder(const Expr& call, size_t position) {
  Nodes args;
  for (size_t i = 0; i < call.args.size(); ++i) {
    if (i != position) args.push_back(Bind(call.args[i]));
  }
  // A captured column of unknown type makes the result unknown, as an argument does.
  for (const std::string& name : ColumnsOf(call.args[position])) {
    if (schema_.TypeOf(name).is(TypeId::kUnknown)) args.push_back(OpaqueNode(TypeId::kUnknown));
  }
  const Expr& lambda = *call.args[position];
  const size_t parameters = lambda.args.size() - 1;
  const auto bind = [&](std::span<const Type> types) {
    Binder inner(*this, lambda, types);
    const NodePtr body = inner.Bind(lambda.args.back());
    return BoundLambda(parameters, body, std::move(inner.captures_));
  };
  return Registry::Get().Bind(call.name, args, {position, parameters, bind});
}

}  // namespace tammar::internal

// Computes many sums of linear functions of one integer expression from four aggregates.
//
//   Aggregate sum(x + 1), sum(2 * x), ...
//     =>  Project s + n, 2 * s, ...
//           Aggregate sum(x) AS s, count(x) AS n, min(x), max(x)
//
// The extremes serve only to raise the overflow errors that the original summands would.
#include <algorithm>

#include "expr/evaluator.h"
#include "ops/aggregate/function.h"
#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

// An expression of integers as `factor * base + offset`.
struct Affine {
  ExprPtr base;
  Int128 factor = 1;
  Int128 offset = 0;
};

// Whether `number` is so small that no product of two such numbers overflows.
bool IsSmallFactor(Int128 number) {
  constexpr Int128 kLimit = Int128{1} << 40;
  return number > -kLimit && number < kLimit;
}

bool IsSmallLiteral(const ExprPtr& expr) {
  return expr->is(Expr::Kind::kLiteral) && expr->value.type().is_integer() &&
         !expr->value.is_null() && IsSmallFactor(expr->value.integer());
}

bool IsShortInteger(const ExprPtr& expr, const Schema& input) {
  const Type type = TypeOf(expr, input);
  return type.is_integer() && type.layout() != Layout::kInt128;
}

// REQUIRES: IsShortInteger(expr).
Affine AsAffine(const ExprPtr& expr, const Schema& input) {
  if (expr->is(Expr::Kind::kCast) && IsShortInteger(expr->args[0], input)) {
    return AsAffine(expr->args[0], input);
  }
  const bool is_arithmetic = expr->is_call("+") || expr->is_call("-") || expr->is_call("*");
  if (!is_arithmetic || expr->args.size() != 2) return {expr};
  const bool is_constant_first = IsSmallLiteral(expr->args[0]);
  const ExprPtr& constant = expr->args[is_constant_first ? 0 : 1];
  const ExprPtr& operand = expr->args[is_constant_first ? 1 : 0];
  if (!IsSmallLiteral(constant) || !IsShortInteger(operand, input)) return {expr};
  const Int128 number = constant->value.integer();
  Affine result = AsAffine(operand, input);
  const auto scale = [&](Int128 by) {
    result.factor *= by;
    result.offset *= by;
  };
  if (expr->is_call("*")) {
    scale(number);
  } else if (expr->is_call("-") && !is_constant_first) {
    result.offset -= number;
  } else {
    scale(expr->is_call("-") ? -1 : 1);
    result.offset += number;
  }
  return IsSmallFactor(result.factor) && IsSmallFactor(result.offset) ? result : Affine{expr};
}

std::optional<Affine> SummedAffine(const AggregateCall& call, const Schema& input) {
  const bool is_plain_sum = !call.filter && !call.distinct && call.args.size() == 1 &&
                            FunctionOf(call).statistic == Statistic::kSum;
  if (!is_plain_sum || IsVolatile(call.args[0]) || !IsShortInteger(call.args[0], input)) {
    return std::nullopt;
  }
  return AsAffine(call.args[0], input);
}

ExprPtr WithBase(const ExprPtr& expr, const ExprPtr& base, const ExprPtr& replacement) {
  if (*expr == *base) return replacement;
  return MapChildren(expr,
                     [&](const ExprPtr& child) { return WithBase(child, base, replacement); });
}

// Each operation in the summand is monotonic in the base. So it overflows for some row exactly if
// it does for the least or the greatest base, and computing it for those two raises the same error.
ExprPtr FactoredSum(const ExprPtr& summand, const Affine& affine) {
  const auto of_base = [&](const char* function) {
    return AggregateRef({function, {affine.base}});
  };
  const auto times = [&](const char* function, Int128 number) {
    return Call("*", {CastTo(of_base(function), TypeId::kHugeInt),
                      Constant(Value::Integer(TypeId::kHugeInt, number))});
  };
  const auto is_defined_at = [&](const char* extreme) {
    return Call("is_not_null", {WithBase(summand, affine.base, of_base(extreme))});
  };
  return Call("case", {Conjunction({is_defined_at("min"), is_defined_at("max")}),
                       Call("+", {times("sum", affine.factor), times("count", affine.offset)}),
                       Constant(Value::Null(TypeId::kHugeInt))});
}

}  // namespace

PlanPtr FactorSums(const PlanPtr& root) {
  // Fewer sums than this cost no more than the four aggregates that replace them.
  constexpr ptrdiff_t kMinSums = 5;
  return TransformUp(root, [](const PlanPtr& plan, bool /*input_is_shared*/) {
    const auto* node = plan->as<AggregateNode>();
    if (node == nullptr || std::ssize(node->aggregates) < kMinSums) return plan;
    const Schema& input = *plan->inputs[0]->schema;
    std::vector<std::optional<Affine>> sums;
    std::unordered_map<size_t, ptrdiff_t> sums_of_base;
    for (const NamedAggregate& aggregate : node->aggregates) {
      const std::optional<Affine>& sum = sums.emplace_back(SummedAffine(aggregate.call, input));
      if (sum) ++sums_of_base[sum->base->hash];
    }
    std::vector<NamedExpr> results;
    bool has_factored = false;
    for (size_t i = 0; i < sums.size(); ++i) {
      const auto& [name, call] = node->aggregates[i];
      const std::optional<Affine>& sum = sums[i];
      const bool pays = sum && sums_of_base[sum->base->hash] >= kMinSums && ReadsColumn(sum->base);
      results.push_back({name, pays ? FactoredSum(call.args[0], *sum) : AggregateRef(call)});
      has_factored |= pays;
    }
    return has_factored ? AggregatePlan(plan->inputs[0], node->keys, results) : plan;
  });
}

}  // namespace tammar::internal

#include "plan/two_phase.h"

#include "expr/evaluator.h"
#include "ops/aggregate/aggregate.h"
#include "ops/aggregate/function.h"

namespace tammar::internal {
namespace {

bool HasRoomToSum(const Type& type) {
  // The other 12 of a sum's digits take a trillion rows to fill.
  constexpr int kMaxDigits = 26;
  if (type.is(TypeId::kHugeInt)) return false;
  return type.is_integer() || type.is_float() ||
         (type.is(TypeId::kDecimal) && type.precision() <= kMaxDigits);
}

}  // namespace

std::optional<TwoPhaseAggregates> SplitIntoTwoPhases(const std::vector<NamedAggregate>& aggregates,
                                                     const Schema& input) {
  if (HasUnknownType(input.fields())) return std::nullopt;
  TwoPhaseAggregates phases;
  for (const NamedAggregate& aggregate : aggregates) {
    const AggregateCall& call = aggregate.call;
    if (call.code || call.distinct || !call.order.empty() || call.args.size() > 1) {
      return std::nullopt;
    }
    const auto add = [&](const std::string& partial, const std::string& combining) {
      const std::string name = PrivateName(partial);
      phases.partial.push_back({name, call});
      phases.partial.back().call.function = partial;
      phases.combining.push_back({name, {combining, {ColumnRef(name)}}});
      return ColumnRef(name);
    };
    const AggregateFunction& function = FunctionOf(call);
    const Type type = call.args.empty() ? Type() : TypeOf(call.args[0], input);
    if (function.statistic == Statistic::kSum && !HasRoomToSum(type)) return std::nullopt;
    ExprPtr result;
    if (!function.rolls_up_by.empty()) {
      result = add(call.function, std::string(function.rolls_up_by));
      if (function.is_zero_without_rows) {
        const ExprPtr zero = Literal(Value::Integer(TypeId::kInt32, 0));
        result = CastTo(Call("coalesce", {result, zero}), TypeOf(call, input));
      }
    } else if (function.statistic == Statistic::kMean && type.is_integer() &&
               Width(type.layout()) <= sizeof(int32_t)) {
      // Totals of wider numbers would lose digits as doubles.
      result = Call("/", {CastTo(add("sum", "sum"), TypeId::kFloat64),
                          CastTo(add("count", "sum"), TypeId::kFloat64)});
    } else {
      return std::nullopt;
    }
    phases.results.push_back({aggregate.name, std::move(result)});
  }
  return phases;
}

}  // namespace tammar::internal

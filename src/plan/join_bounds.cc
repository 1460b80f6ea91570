#include "plan/join_bounds.h"

#include <algorithm>
#include <cmath>

#include "expr/cast.h"
#include "expr/evaluator.h"
#include "expr/properties.h"

namespace tammar::internal {
namespace {

using Bounds = std::vector<JoinBound>;

struct Sides {
  ExprPtr left;
  ExprPtr right;
  bool is_swapped;
};

// The two arguments of `call`, if each reads one side of the join.
std::optional<Sides> SidesOf(const Expr& call, const Schema& left, const Schema& right) {
  if (call.args.size() != 2) return std::nullopt;
  const bool is_swapped = !Covers(left, call.args[0]);
  Sides sides{call.args[is_swapped ? 1 : 0], call.args[is_swapped ? 0 : 1], is_swapped};
  const bool is_split = Covers(left, sides.left) && Covers(right, sides.right) &&
                        ReadsColumn(sides.left) && ReadsColumn(sides.right);
  return is_split ? std::optional(std::move(sides)) : std::nullopt;
}

ExprPtr Real(double value) { return Literal(Value::Double(value)); }

// Converts `value` to a double on which distances can be measured: in days for dates, and in
// seconds for timestamps. Returns null for other types, and where a time zone makes days differ in
// length.
ExprPtr AsReal(const ExprPtr& value, const Type& type) {
  if (type.is_numeric()) return CastTo(value, TypeId::kFloat64);
  if (type.is(TypeId::kDate)) {
    return CastTo(Call("-", {value, Literal(Value::Integer(type, 0))}), TypeId::kFloat64);
  }
  const bool has_fixed_days =
      type.is(TypeId::kTimestamp) && (type.zone().empty() || type.zone() == "UTC");
  return has_fixed_days ? CastTo(Call("epoch", {value}), TypeId::kFloat64) : nullptr;
}

std::optional<double> LimitAsReal(const ExprPtr& limit) {
  if (!limit->is(Expr::Kind::kLiteral) || limit->value.is_null()) return std::nullopt;
  const Value& value = limit->value;
  if (value.type().is(TypeId::kInterval)) {
    const auto [months, days, nanos] = std::bit_cast<Interval>(value.integer());
    constexpr double kMonthDays = 30;
    constexpr double kDaySeconds = 86'400;
    constexpr double kSecondNanos = 1e9;
    return (kMonthDays * months + days) * kDaySeconds + static_cast<double>(nanos) / kSecondNanos;
  }
  if (!value.type().is_numeric()) return std::nullopt;
  const double real = Cast(value, TypeId::kFloat64).real();
  return std::isfinite(real) ? std::optional(real) : std::nullopt;
}

// Derives bounds from `x - y < c` and `abs(x - y) < c`; the latter gives `x - c <= y <= x + c`.
// Solving for y in the operands' own type could overflow or round differently, so the bounds are
// doubles, widened by some slack. The join still tests the condition itself.
Bounds BoundsOfDifference(const ExprPtr& condition, const Schema& left, const Schema& right) {
  const bool is_mirrored = condition->args[0]->is(Expr::Kind::kLiteral);
  const bool is_below = AsComparison(*condition)->if_less != is_mirrored;
  const std::optional<double> limit = LimitAsReal(condition->args[is_mirrored ? 0 : 1]);
  ExprPtr difference = condition->args[is_mirrored ? 1 : 0];
  const bool is_distance = difference->is_call("abs") && is_below;
  if (is_distance) difference = difference->args[0];
  const auto sides = difference->is_call("-") ? SidesOf(*difference, left, right) : std::nullopt;
  if (!limit || !sides) return {};
  const Type left_type = TypeOf(sides->left, left);
  const Type right_type = TypeOf(sides->right, right);
  const ExprPtr origin = AsReal(sides->left, left_type);
  const ExprPtr other = AsReal(sides->right, right_type);
  const bool are_alike = left_type.is_numeric() ? right_type.is_numeric() : left_type == right_type;
  // A difference that is NaN lies above any limit, wherever its operands lie.
  const bool has_floats = left_type.is_float() || right_type.is_float();
  if (!origin || !other || !are_alike || (has_floats && !is_distance)) return {};

  const bool is_single = left_type.is(TypeId::kFloat32) || right_type.is(TypeId::kFloat32);
  // The relative slack is several rounding errors of each type. The absolute slack covers the
  // microseconds of a timestamp, or else keeps the slack above zero.
  constexpr double kFloatSlack = 1e-6;
  constexpr double kDoubleSlack = 4e-15;
  constexpr double kTimestampSlack = 1e-5;
  constexpr double kTinySlack = 1e-300;
  const double absolute_slack = left_type.is(TypeId::kTimestamp) ? kTimestampSlack : kTinySlack;
  const ExprPtr origin_slack =
      Call("*", {Call("abs", {origin}), Real(is_single ? kFloatSlack : kDoubleSlack)});
  const ExprPtr slack =
      Call("+", {origin_slack, Real(std::abs(*limit) * kFloatSlack + absolute_slack)});
  const auto bound = [&](double offset, bool is_lower) {
    const ExprPtr edge = Call("+", {origin, Real(offset)});
    return JoinBound{Call(is_lower ? "-" : "+", {edge, slack}), other, is_lower};
  };
  if (is_distance) return {bound(-*limit, true), bound(*limit, false)};
  return {sides->is_swapped ? bound(*limit, !is_below) : bound(-*limit, is_below)};
}

// Ranks a pair of bounds, higher if it is likely to leave fewer rows. The best is a band around one
// right expression, and the next best an interval that contains a point.
int SelectivityRank(const JoinBound& a, const JoinBound& b) {
  if (a.is_lower == b.is_lower) return *a.right == *b.right ? 0 : 1;
  if (*a.right == *b.right) return 5;
  if (*a.left == *b.left || ColumnsOf(a.right) == ColumnsOf(b.right)) return 4;
  return 2;
}

}  // namespace

std::optional<JoinBound> AsBound(const ExprPtr& condition, const Schema& left,
                                 const Schema& right) {
  const ComparisonInfo* test = AsComparison(*condition);
  if (test == nullptr || !test->is_bound() || IsVolatile(condition)) return std::nullopt;
  const std::optional<Sides> sides = SidesOf(*condition, left, right);
  if (!sides) return std::nullopt;
  const Type left_type = TypeOf(sides->left, left);
  const Type right_type = TypeOf(sides->right, right);
  const std::optional<Type> type = OrderingType(left_type, right_type);
  if (!type || type->is(TypeId::kUnknown) || type->is(TypeId::kNull) || type->is(TypeId::kNested)) {
    return std::nullopt;
  }
  return JoinBound{.left = left_type == *type ? sides->left : CastTo(sides->left, *type),
                   .right = right_type == *type ? sides->right : CastTo(sides->right, *type),
                   .is_lower = test->if_less != sides->is_swapped,
                   .is_strict = !test->if_equal};
}

Bounds ChooseBounds(const Exprs& residual, const Schema& left, const Schema& right) {
  // All pairs are ranked, so this limits the work for generated queries.
  constexpr size_t kMaxBounds = 16;
  Bounds all;
  for (const ExprPtr& condition : residual) {
    const ComparisonInfo* test = AsComparison(*condition);
    if (test == nullptr || !test->is_bound() || all.size() >= kMaxBounds) continue;
    if (std::optional<JoinBound> bound = AsBound(condition, left, right)) {
      all.push_back(*std::move(bound));
    } else if (!IsVolatile(condition)) {
      std::ranges::move(BoundsOfDifference(condition, left, right), std::back_inserter(all));
    }
  }
  if (all.size() < 2) return all;
  Bounds chosen = {all[0], all[1]};
  for (size_t i = 0; i < all.size(); ++i) {
    for (size_t j = i + 1; j < all.size(); ++j) {
      if (SelectivityRank(all[i], all[j]) > SelectivityRank(chosen[0], chosen[1])) {
        chosen = {all[i], all[j]};
      }
    }
  }
  const auto is_on_other_axis = [&](const JoinBound& b) { return *b.right != *chosen[0].right; };
  const auto third = std::ranges::find_if(all, is_on_other_axis);
  if (!is_on_other_axis(chosen[1]) && third != all.end()) chosen.push_back(*third);
  return chosen;
}

}  // namespace tammar::internal

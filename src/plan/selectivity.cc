// Estimates the selectivity of conditions and of join keys. See plan/estimate.h.
#include <algorithm>
#include <cmath>

#include "expr/cast.h"
#include "expr/evaluator.h"
#include "expr/properties.h"
#include "plan/estimate.h"

namespace tammar::internal {
namespace {

// The selectivities of conditions about which statistics say nothing.
constexpr double kUnknownShare = 1.0 / 3;
constexpr double kPatternShare = 0.1;
constexpr double kBooleanColumnShare = 0.5;

// Floors for conditions whose estimate would otherwise come close to zero.
constexpr double kMinNotShare = 0.05;
constexpr double kMinUnequalShare = 0.5;
constexpr double kMinNullShare = 0.01;

double AsNumber(const Value& value) {
  return value.type().is_float() ? value.real() : static_cast<double>(value.integer());
}

// Where `constant` lies between the column's bounds: 0 at the least, 1 at the greatest.
std::optional<double> Position(const ColumnEstimate& column, const ExprPtr& constant) {
  if (column.min.is_null() || column.max.is_null() || !ColumnsOf(constant).empty()) return {};
  try {
    const Value value = Cast(EvaluateConstant(constant), column.min.type());
    if (value.is_null()) return {};
    const double low = AsNumber(column.min);
    const double position = (AsNumber(value) - low) / (AsNumber(column.max) - low);
    if (std::isnan(position)) return {};
    return std::clamp(position, 0.0, 1.0);
  } catch (const Error&) {
    return {};
  }
}

struct Bound {
  std::string column;
  bool is_lower;
  double position;
};

std::optional<Bound> AsBound(const Expr& expr, const Estimate& input) {
  const ComparisonInfo* comparison = AsComparison(expr);
  if (comparison == nullptr || !comparison->is_bound()) return {};
  for (const int side : {0, 1}) {
    const ExprPtr& column = expr.args[side];
    if (!column->is(Expr::Kind::kColumn)) continue;
    if (const auto position = Position(input.Of(column), expr.args[1 - side])) {
      return Bound{column->name, comparison->if_less == (side == 1), *position};
    }
  }
  return {};
}

double EqualShare(const ExprPtr& a, const ExprPtr& b, const Estimate& input) {
  return 1 / std::max(input.Of(a).distinct, input.Of(b).distinct);
}

double Share(const ExprPtr& expr, const Estimate& input) {
  const Exprs& args = expr->args;
  if (expr->is(Expr::Kind::kLiteral)) return expr->value == Value::Bool(true) ? 1 : 0;
  if (!expr->is(Expr::Kind::kCall)) return kBooleanColumnShare;
  const std::string& name = expr->name;
  if (name == "and") return Selectivity(args, input);
  if (name == "not") return std::max(kMinNotShare, 1 - Selectivity(args, input));
  if (name == "or") {
    double missed = 1;
    for (const ExprPtr& arg : args) missed *= 1 - Selectivity({arg}, input);
    return 1 - missed;
  }
  if (IsEquality(*expr) || name == "is_not_distinct_from") {
    return EqualShare(args[0], args[1], input);
  }
  const ComparisonInfo* comparison = AsComparison(*expr);
  if ((comparison != nullptr && comparison->is_inequality()) || name == "is_distinct_from") {
    return std::max(kMinUnequalShare, 1 - EqualShare(args[0], args[1], input));
  }
  if (name == "in") {
    return std::min(1.0, static_cast<double>(args.size() - 1) / input.Of(args[0]).distinct);
  }
  if (name == "is_null") return std::max(kMinNullShare, input.Of(args[0]).null_share);
  if (name == "is_not_null") return 1 - input.Of(args[0]).null_share;
  return PropertiesOf(*expr).matches_pattern ? kPatternShare : kUnknownShare;
}

// How many values two key columns draw from. A side that a filter has made smaller than the other's
// domain is taken to lie within it, as a year of a calendar lies within the dates of the facts.
double SharedDomain(const ColumnEstimate& a, const ColumnEstimate& b) {
  const auto& [narrow, wide] = a.domain < b.domain ? std::tie(a, b) : std::tie(b, a);
  if (wide.distinct <= narrow.domain) return narrow.domain;
  if (narrow.min.is_null() || narrow.max.is_null() || !narrow.min.type().is_integer()) {
    return wide.domain;
  }
  // The facts may have only some of the keys between their bounds, such as one day a week.
  const double span = AsNumber(narrow.max) - AsNumber(narrow.min) + 1;
  return wide.distinct <= span ? std::min(span, wide.domain) : wide.domain;
}

}  // namespace

double Selectivity(const Exprs& conjuncts, const Estimate& input) {
  double share = 1;
  // The bounds of one column are not independent, so they are combined into a range first.
  std::map<std::string, std::pair<double, double>> ranges;
  for (const ExprPtr& conjunct : conjuncts) {
    if (const std::optional<Bound> bound = AsBound(*conjunct, input)) {
      auto& [low, high] = ranges.try_emplace(bound->column, 0, 1).first->second;
      if (bound->is_lower) {
        low = std::max(low, bound->position);
      } else {
        high = std::min(high, bound->position);
      }
    } else {
      share *= Share(conjunct, input);
    }
  }
  for (const auto& [name, range] : ranges) {
    const double one_value = 1 / input.Of(ColumnRef(name)).distinct;
    share *= std::min(1.0, std::max(0.0, range.second - range.first) + one_value);
  }
  return share;
}

double KeySelectivity(const KeyEstimates& keys) {
  // Keys between the same two tables are seldom independent: together they name a row of one.
  std::map<std::pair<const Plan*, const Plan*>, double> domains;
  for (const auto& [left, right] : keys) {
    double& together = domains.try_emplace({left.origin, right.origin}, 1).first->second;
    const double domain = SharedDomain(left, right);
    together = std::max(
        {together, domain, std::min({together * domain, left.origin_rows, right.origin_rows})});
  }
  return 1 / ProductOfValues(domains);
}

double JoinGrowth(JoinKind kind, const KeyEstimates& keys, double right_rows,
                  double residual_selectivity) {
  if (kind == JoinKind::kMark || kind == JoinKind::kSingle) return 1;
  if (OutputsLeft(kind) && OutputsRight(kind)) {
    const double matches = right_rows * KeySelectivity(keys) * residual_selectivity;
    return KeepsUnmatchedLeft(kind) ? std::max(1.0, matches) : matches;
  }
  double right_keys = 1;
  for (const auto& [left, right] : keys) right_keys *= right.distinct;
  right_keys = std::min(right_keys, right_rows);
  const double matched = std::min(1.0, right_keys * KeySelectivity(keys)) *
                         std::min(1.0, residual_selectivity * right_rows / right_keys);
  // A query with an anti join expects some rows to have no match, whatever the statistics say.
  constexpr double kMinUnmatched = 0.2;
  const bool is_semi = kind == JoinKind::kSemi || kind == JoinKind::kRightSemi;
  return is_semi ? matched : std::max(kMinUnmatched, 1 - matched);
}

}  // namespace tammar::internal

// Range partitioning as a plan: rows are grouped by a column that numbers the range of their key.
#pragma once

#include "plan/estimate.h"

namespace tammar::internal {

struct Ranges {
  /// The number of a row's range, which never decreases as the key increases. Null for a null key.
  ExprPtr number;
  /// The number of ranges, including the one for null.
  size_t count = 0;
};

/// Samples `key`, and returns ranges that hold about equal shares of the rows of `plan`. Returns
/// nothing if the rows are few or already ordered, if they cannot be sampled, or if a quarter of
/// the keys are equal.
std::optional<Ranges> RangesOf(const PlanPtr& plan, const ExprPtr& key, Estimator& estimator);

/// Aggregates `rows` by `grouping`, whose one key is the number of a row's range.
PlanPtr GroupByRange(const PlanPtr& rows, AggregateNode grouping, const Ranges& ranges);

/// These abbreviate the arithmetic on ranks, which are BIGINT.
inline ExprPtr BigintConstant(int64_t value) {
  return Constant(Value::Integer(TypeId::kInt64, value));
}
inline ExprPtr Plus(ExprPtr a, ExprPtr b) { return Call("+", {std::move(a), std::move(b)}); }
inline ExprPtr Minus(ExprPtr a, ExprPtr b) { return Call("-", {std::move(a), std::move(b)}); }
inline ExprPtr Times(ExprPtr a, ExprPtr b) { return Call("*", {std::move(a), std::move(b)}); }

}  // namespace tammar::internal

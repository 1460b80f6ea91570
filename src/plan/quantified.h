// Plans `x op ANY (subquery)` as joins that never try all pairs of rows.
//
// The hard part is the third truth value. A comparison that is null for some row makes the result
// null unless another row makes it true, and no index finds the rows for which it is null. So the
// result is `found OR (unsure AND NULL)`, and the two are computed separately. For an uncorrelated
// subquery with the column y:
//
//   comparison   found                        unsure
//   x < ANY      x < max(y)                   some y is null, or x is null and there is a y
//   x <> ANY     x <> min(y) OR x <> max(y)   the same
//   x = ANY      a mark join on x = y         the same
//
// For a correlated subquery or several columns, `found` is a mark join, and `unsure` is a mark join
// for each pattern of nulls.
#pragma once

#include "plan/correlation.h"
#include "plan/subquery.h"

namespace tammar::internal {

/// Adds a column that says whether `test` is true for any inner row of each outer row. Without a
/// `test`, it says whether there is such a row.
JoinedSubquery MarkJoin(const PlanPtr& outer, const Decorrelated& inner, const ExprPtr& test);

/// See JoinAny.
JoinedSubquery CompareWithAny(const PlanPtr& outer, const Decorrelated& inner,
                              const ExprPtr& comparison, bool null_is_false);

}  // namespace tammar::internal

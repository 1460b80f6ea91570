// `x op ANY (subquery)` as joins that never try all pairs of rows.
//
// The hard part is the third truth value: a comparison that is null for some row makes the result
// null unless another row makes it true, and no index finds the rows for which it is null.
#pragma once

#include "plan/correlation.h"
#include "plan/subquery.h"

namespace tammar::internal {

/// Whether `test`, which may be null, is true for any of an outer row's inner rows.
JoinedSubquery MarkJoin(const PlanPtr& outer, const Decorrelated& inner, const ExprPtr& test);

/// See JoinAny.
JoinedSubquery CompareWithAny(const PlanPtr& outer, const Decorrelated& inner,
                              const ExprPtr& comparison, bool null_is_false);

}  // namespace tammar::internal

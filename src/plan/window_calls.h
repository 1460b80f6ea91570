// Window functions as parts of expressions, for streams, which have no query to hold them. They are
// calls that only this file knows:
//
//   over(value, partition_by(key...), order_by(sort_key(key, descending, nulls_first)...))
//     gives its window to the window functions in `value`.
//   frame(call, unit, start, offset, end, offset, exclusion, ignore_nulls)
//     is a window function. Its unit, bounds and exclusion are texts. The start "within" is
//     "preceding" without the offset's own time.
//
// An aggregate is a window function too, whose frame is the whole partition.
#pragma once

#include "plan/rewrite.h"

namespace tammar::internal {

/// Encodes `function` over the given window as such an expression.
ExprPtr WindowCall(const WindowFunction& function, const Exprs& partition,
                   const std::vector<SortKey>& order);

/// Whether `expr` reads columns only inside aggregates that have no window.
bool IsSummary(const ExprPtr& expr);

/// Returns `input` with further columns, which `exprs` then read in place of their window
/// functions. The rows keep their order, or that of their source.
PlanPtr WithWindowColumns(const PlanPtr& input, std::vector<NamedExpr>& exprs);

/// The same for the results of a grouping by `keys`. Their outermost aggregates stay, and the
/// window functions inside those see one group.
PlanPtr WithWindowColumnsOfGroups(const PlanPtr& input, const Names& keys,
                                  std::vector<NamedExpr>& exprs);

}  // namespace tammar::internal

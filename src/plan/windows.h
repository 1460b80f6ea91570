// Plans of window functions, which stream where the rows have their order already.
#pragma once

#include "plan/rewrite.h"

namespace tammar::internal {

/// Returns `input` with a further column for each function, in any order of columns. The rows keep
/// their order only if all the functions can stream.
PlanPtr WindowPlan(PlanPtr input, WindowOptions window);

/// As WindowPlan, but rows that have an order keep it. That order also breaks ties, and stands in
/// for the window's own where it has none.
PlanPtr OrderedWindowPlan(PlanPtr input, WindowOptions window);

}  // namespace tammar::internal

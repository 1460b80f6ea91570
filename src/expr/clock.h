// The current time, which is read once for a query, so that all its rows and any replay agree.
#pragma once

#include "expr/expr.h"

namespace tammar::internal {

/// Returns the current time, as a timestamp in UTC.
Value ReadClock();

/// Returns `expr` with `now` in place of now(), current_date() and their aliases. A call that is
/// not replaced reads the clock when it is bound.
ExprPtr PinClock(const ExprPtr& expr, const Value& now);

}  // namespace tammar::internal

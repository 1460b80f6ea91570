#pragma once

#include "expr/expr.h"

namespace tammar::internal {

/// The present, as a timestamp in UTC.
Value ReadClock();

/// `expr` with `now` in place of now(), current_date() and their aliases. Left in an expression,
/// each of these reads the clock when it is bound.
ExprPtr PinClock(const ExprPtr& expr, const Value& now);

}  // namespace tammar::internal

#pragma once

#include "tammar/expression.h"

namespace arrow::compute {
class Expression;
}

namespace tammar {

/// Converts an Arrow compute expression, such as a dataset's filter. Its comparisons, casts and
/// arithmetic get SQL's semantics. Throws a query error for a function that has no counterpart
/// here.
Expression FromArrowExpression(const arrow::compute::Expression& expression);

}  // namespace tammar

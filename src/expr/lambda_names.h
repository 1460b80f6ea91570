#pragma once

#include "expr/expr.h"

namespace tammar::internal {

/// Renames the parameters of `lambda` to `names`, with underscores appended to any name that its
/// body already uses. Lambdas that differ only in the names of their parameters so become equal.
ExprPtr WithParameterNames(ExprPtr lambda, const std::vector<std::string>& names);

}  // namespace tammar::internal

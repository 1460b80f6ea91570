#pragma once

#include "expr/expr.h"

namespace tammar::internal {

/// `lambda` with `names` for its parameters, each lengthened until it is not used in the body. So
/// lambdas that are written alike become equal, whatever their parameters were called before.
ExprPtr WithParameterNames(ExprPtr lambda, const std::vector<std::string>& names);

}  // namespace tammar::internal

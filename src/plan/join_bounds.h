// Finds the inequalities between the sides of a join that its range index can look up.
#pragma once

#include "plan/rewrite.h"

namespace tammar::internal {

/// Returns `condition` as a bound, if it says only that an expression of one side is less or
/// greater than an expression of the other. Both are cast to the type in which they are compared.
std::optional<JoinBound> AsBound(const ExprPtr& condition, const Schema& left, const Schema& right);

/// Chooses JoinOptions::bounds for a join whose conditions other than keys are `residual`: the pair
/// that is likely to be the most selective, and a third if those two bound the same expression.
std::vector<JoinBound> ChooseBounds(const Exprs& residual, const Schema& left, const Schema& right);

}  // namespace tammar::internal

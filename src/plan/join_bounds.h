#pragma once

#include "plan/rewrite.h"

namespace tammar::internal {

/// `condition` as a bound, if it says just that an expression of one side is less or greater than
/// one of the other. Both are cast to the type in which they are compared.
std::optional<JoinBound> AsBound(const ExprPtr& condition, const Schema& left, const Schema& right);

/// What JoinOptions::bounds should be for a join with these conditions beside its keys.
std::vector<JoinBound> ChooseBounds(const Exprs& residual, const Schema& left, const Schema& right);

}  // namespace tammar::internal

// Checks the keys of a join whose rows were partitioned before their types were known.
//
// Such rows are routed by Partitioner::Kind::kModulo, which sends equal values to one channel only
// if their types are alike enough.
#pragma once

#include "expr/expr.h"

namespace tammar::internal {

/// Throws a query error if equal values of these two types may have gone to different channels,
/// where the join would miss them. `left` and `right` name the keys in the message.
void CheckRoutedAlike(const ExprPtr& left, const Type& left_type, const ExprPtr& right,
                      const Type& right_type);

}  // namespace tammar::internal

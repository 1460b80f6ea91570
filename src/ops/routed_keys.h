// Keys that met through Partitioner::Kind::kModulo, because the plan did not know their types.
#pragma once

#include "expr/expr.h"

namespace tammar::internal {

/// Throws a query error for types whose equal values that partitioner may have sent to different
/// channels, where a join would miss them.
void CheckRoutedAlike(const ExprPtr& left, const Type& left_type, const ExprPtr& right,
                      const Type& right_type);

}  // namespace tammar::internal

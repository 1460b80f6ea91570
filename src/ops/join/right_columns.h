// Names the right side's columns in the output of a DataStream's join.
#pragma once

#include "core/schema.h"
#include "expr/expr.h"

namespace tammar::internal {

/// Returns the columns of `right` except `omitted`, with `suffix` appended where the left side has
/// the name too. Throws a query error if the new name is taken as well.
std::vector<NamedExpr> RightColumns(const Schema& left, const Schema& right, const NameSet& omitted,
                                    const std::string& suffix);

}  // namespace tammar::internal

#pragma once

#include "core/schema.h"
#include "expr/expr.h"

namespace tammar::internal {

/// The columns of a join's right side but `omitted`, with `suffix` where the left side has the name
/// too. Throws a query error if that name is taken as well.
std::vector<NamedExpr> RightColumns(const Schema& left, const Schema& right, const NameSet& omitted,
                                    const std::string& suffix);

}  // namespace tammar::internal

// Prunes a table's fragments by their bounds, with the code that prunes Parquet's row groups.
#pragma once

#include "expr/expr.h"
#include "storage/catalog.h"

namespace tammar::internal::storage {

/// Returns, in ascending order, the fragments in which a row may pass all of `filters`.
std::vector<int64_t> FragmentsThatMayMatch(const TableInfo& table,
                                           const std::vector<ExprPtr>& filters);

}  // namespace tammar::internal::storage

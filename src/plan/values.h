// Tables whose rows are expressions in the query, as in VALUES. ValuesPlan in plan/plan.h makes
// them.
#pragma once

#include "io/table.h"

namespace tammar::internal {

/// Returns the rows of such a table, or null for any other table.
const std::vector<std::vector<ExprPtr>>* RowsOfValuesTable(const Table& table);

}  // namespace tammar::internal

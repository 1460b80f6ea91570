// Reads each file of a table as one work item, so that one channel sees all its rows in order.
#pragma once

#include "plan/plan.h"

namespace tammar::internal {

/// Returns a table with the rows of `files`, and one work item for each file.
TablePtr InWholeFiles(TablePtr files);

/// Whether the plan only filters and projects such a table, or adds functions' columns to it.
bool HasWholeFiles(const Plan& plan);

}  // namespace tammar::internal

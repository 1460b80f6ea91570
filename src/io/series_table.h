#pragma once

#include "io/table.h"

namespace tammar::internal {

/// Returns a table with one BIGINT column that holds `first`, `first + step` and so on. All `count`
/// values must fit the type.
TablePtr SeriesTable(std::string column, int64_t first, int64_t step, size_t count);

}  // namespace tammar::internal

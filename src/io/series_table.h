#pragma once

#include "io/table.h"

namespace tammar::internal {

/// One BIGINT column that holds `first`, `first + step` and so on. All `count` values must fit.
TablePtr SeriesTable(std::string column, int64_t first, int64_t step, size_t count);

}  // namespace tammar::internal

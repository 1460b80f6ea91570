#pragma once

#include "io/table.h"
#include "tammar/read_options.h"

namespace tammar::internal {

/// See ListFiles for `locations`. Columns are matched by name across files.
TablePtr OpenParquet(const std::vector<std::string>& locations, const ParquetOptions& options);

}  // namespace tammar::internal

#pragma once

#include "io/table.h"
#include "tammar/read_options.h"

namespace tammar::internal {

/// See ListFiles for `locations`. Columns are matched by name across files.
TablePtr OpenJson(const std::vector<std::string>& locations, const JsonOptions& options);

}  // namespace tammar::internal

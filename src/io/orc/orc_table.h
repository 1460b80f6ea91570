#pragma once

#include "io/table.h"
#include "tammar/read_options.h"

namespace tammar::internal {

/// Opens ORC files, whose stripes are the work items. See ListFiles for `locations`. Columns are
/// matched by name across files.
TablePtr OpenOrc(const std::vector<std::string>& locations, const OrcOptions& options);

}  // namespace tammar::internal

#pragma once

#include "io/table.h"
#include "tammar/read_options.h"

namespace tammar::internal {

/// Opens files in either of Arrow's IPC formats. See ListFiles for `locations`. Columns are matched
/// by name across files.
TablePtr OpenIpc(const std::vector<std::string>& locations, const IpcOptions& options);

}  // namespace tammar::internal

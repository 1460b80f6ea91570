#pragma once

#include "io/table.h"
#include "tammar/read_options.h"

namespace tammar::internal {

/// Arrow's IPC files and streams. See ListFiles for `locations`. Columns are matched by name across
/// files.
TablePtr OpenIpc(const std::vector<std::string>& locations, const IpcOptions& options);

}  // namespace tammar::internal

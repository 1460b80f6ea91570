#pragma once

#include "io/table.h"

namespace tammar::internal {

/// Returns a table with a row for each file at `locations`: its path as `filename`, and its bytes
/// as `object`. A scan that does not need `object` opens no file. `has_details` adds the columns
/// `size` and `last_modified`.
TablePtr OpenWholeFiles(const std::vector<std::string>& locations, bool has_details = false);

}  // namespace tammar::internal

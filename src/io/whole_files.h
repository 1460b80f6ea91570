#pragma once

#include "io/table.h"

namespace tammar::internal {

/// A row for each file at `locations`: its path as `filename`, and its bytes as `object`. A scan
/// that does not need `object` opens no file.
TablePtr OpenWholeFiles(const std::vector<std::string>& locations);

}  // namespace tammar::internal

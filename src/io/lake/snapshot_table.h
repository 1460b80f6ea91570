#pragma once

#include "io/table.h"
#include "tammar/snapshot.h"

namespace tammar::internal {

/// Reads the footers of a sample of the files now, and the others when a scan needs them.
TablePtr OpenSnapshot(TableSnapshot snapshot);

}  // namespace tammar::internal

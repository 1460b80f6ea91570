#pragma once

#include "io/table.h"
#include "tammar/forward.h"

namespace tammar::internal {

/// Shares the memory of `table`. Throws a data error if it is malformed.
TablePtr MemoryTable(const ArrowTable& table);

}  // namespace tammar::internal

#pragma once

#include "io/table.h"
#include "tammar/forward.h"

namespace tammar::internal {

/// Returns a table of the rows of `table`, whose memory it shares. Throws a data error if `table`
/// is malformed.
TablePtr MemoryTable(const ArrowTable& table);

}  // namespace tammar::internal

// A query that replaces what it reads, as a compaction does, must have read all that it replaces.
#pragma once

#include "io/file_table.h"
#include "io/write/destination.h"

namespace tammar::internal {

/// Throws an I/O error that names one of the `removed` files of `folder`, if it was added or
/// changed after one of the `scanned` tables listed that folder or a part of it.
void CheckNoneWasMissed(const Destination& folder, const std::vector<DataFile>& removed,
                        const std::vector<const TableFiles*>& scanned);

}  // namespace tammar::internal

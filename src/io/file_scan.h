// A scan of files whose work items name their own files.
//
// A table may have 100,000 files, of which a worker reads a hundred. So workers are sent neither
// the table nor its list of files. The driver tells them the file of each item as it assigns the
// item, and only the worker that gets it opens that file, as a table of its own.
#pragma once

#include "io/file_table.h"

namespace tammar::internal {

/// Implements ScanOf for a table of files, when any channel may take any work item.
SourceSpecPtr FileScan(const FileTablePtr& table, ScanRequest request);

}  // namespace tammar::internal

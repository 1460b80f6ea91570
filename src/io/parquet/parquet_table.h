#pragma once

#include "io/table.h"
#include "tammar/read_options.h"

namespace tammar::internal {

namespace pq {
class FileSet;
}

/// Table::Scan for a `table` that holds `footers`.
SourceSpecPtr ScanFooters(TablePtr table, const pq::FileSet& footers, ScanRequest request);

/// See ListFiles for `locations`. Columns are matched by name across files.
TablePtr OpenParquet(const std::vector<std::string>& locations, const ParquetOptions& options);

}  // namespace tammar::internal

#pragma once

#include "io/file_table.h"

namespace tammar::internal {

namespace pq {
class FileSet;
}

/// The table of `files`, which have these `footers` and the settled `format`.
FileTablePtr MakeParquetTable(TableFiles files, std::unique_ptr<const pq::FileSet> footers,
                              FileFormatPtr format);

/// See ListFiles for `locations`. Columns are matched by name across files.
TablePtr OpenParquet(const std::vector<std::string>& locations, const ParquetOptions& options);

}  // namespace tammar::internal

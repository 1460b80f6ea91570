// A table of files that are each sorted by one column, read as one ordered stream.
#pragma once

#include "io/table.h"

namespace tammar::internal {

/// Each of `files` must ascend by `column`, with nulls last. The result is ordered by that column,
/// then by file, then by row. If there are several files, this call reads the first and the last
/// value of each, to find those that overlap. One thread merges each group of those.
///
/// Throws a query error if a file is listed twice. A scan that meets a row out of order throws a
/// data error that names the file and the two values.
TablePtr SortedTable(TablePtr files, const std::string& column);

}  // namespace tammar::internal

#pragma once

#include "io/table.h"

namespace tammar::internal {

/// The rows of `files`, each of which ascends by `column` with nulls last, in one order: that of
/// the column, then of the files, then of their rows. Of several files it reads the first and the
/// last value at once. Files that overlap are merged by one thread. A scan that meets a row out of
/// order throws a data error that names the file and the two values. A file that is listed
/// twice is a query error.
TablePtr SortedTable(TablePtr files, const std::string& column);

}  // namespace tammar::internal

#pragma once

#include "io/parquet/column_reader.h"
#include "io/parquet/file_set.h"

namespace tammar::internal::pq {

/// Opens a reader of one of the table's columns, or of a field of one, in a row group of any of its
/// files. The values have the table's type, whatever the file stores. `files` must outlive the
/// reader. If the file lacks the column, `group` need not have an input.
std::unique_ptr<ColumnReader> OpenTableColumn(const FileSet& files, const OpenGroup& group,
                                              size_t column);

}  // namespace tammar::internal::pq

#pragma once

#include "io/parquet/parquet_file.h"
#include "tammar/snapshot.h"

namespace tammar::internal {

/// Matches the columns of `file` with those of a table that has `schema`, by field id or by name.
/// Throws a data error that names `table` if there is no telling which column is which.
pq::FileView MatchColumns(const pq::ParquetFile& file, const Schema& schema,
                          const std::vector<StoredAs>& columns, bool ignores_case,
                          const std::string& table);

}  // namespace tammar::internal

#pragma once

#include "core/column.h"
#include "graph/context.h"
#include "io/parquet/parquet_file.h"

namespace tammar::internal::pq {

/// One row group of an open file.
struct OpenGroup {
  const ParquetFile& file;
  int index;
  std::shared_ptr<arrow::io::RandomAccessFile> input;
  RunContext& run;
};

/// Reads one column of one row group, front to back.
class ColumnReader {
 public:
  virtual ~ColumnReader() = default;

  /// `rows` are at least one, and lie behind those of the call before. The column has the file's
  /// type, and is a dictionary column if all its rows come from dictionary pages. Any exception
  /// may come out: see ParquetFile::Rethrow.
  virtual Column Read(const Picks& rows) = 0;
};

/// These two return null for a type or an encoding that they do not know. `column` outlives the
/// reader, and is not inside a list. The first reads only the pages that hold a wanted row.
std::unique_ptr<ColumnReader> OpenFlatReader(const OpenGroup& group, const FileColumn& column);
std::unique_ptr<ColumnReader> OpenNestedReader(const OpenGroup& group, const FileColumn& column);
/// Has Arrow decode every row up to the last one wanted. `column` is a position in the file's
/// schema.
std::unique_ptr<ColumnReader> OpenArrowReader(const OpenGroup& group, size_t column);

/// `column` as operators want it: flat, unless it is constant, or has a dictionary that is small
/// or of strings. Joins, groups and expressions then work on the codes.
Column Materialize(Column column);

}  // namespace tammar::internal::pq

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

/// Reads only the pages that hold a wanted row. Null for a type or encoding that it does not know.
std::unique_ptr<ColumnReader> OpenFlatReader(const OpenGroup& group, size_t column);
/// Has Arrow decode every row up to the last one wanted.
std::unique_ptr<ColumnReader> OpenArrowReader(const OpenGroup& group, size_t column);

}  // namespace tammar::internal::pq

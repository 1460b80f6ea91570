// The interface through which a scan decodes a column, and its three implementations.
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

  /// Decodes the selected `rows`. There must be at least one, and they must follow those of the
  /// previous call. The result has the file's type, and is a dictionary column if all its rows come
  /// from dictionary-encoded pages. Any exception may come out: see ParquetFile::Rethrow.
  virtual Column Read(const Selection& rows) = 0;
};

/// These two return null for a type or an encoding that they cannot decode. `column` must outlive
/// the reader, and must not be inside a list. The flat reader reads only the pages that hold a
/// selected row.
std::unique_ptr<ColumnReader> OpenFlatReader(const OpenGroup& group, const FileColumn& column);
std::unique_ptr<ColumnReader> OpenNestedReader(const OpenGroup& group, const FileColumn& column);
/// The fallback, which has Arrow decode every row up to the last one selected. `column` is a
/// position in the file's schema.
std::unique_ptr<ColumnReader> OpenArrowReader(const OpenGroup& group, size_t column);

/// Returns `column` in the form that is best for operators. A dictionary column stays one if its
/// dictionary is small or holds strings, so that joins, aggregates and expressions can work on the
/// codes. Other dictionary columns are flattened.
Column Materialize(Column column);

}  // namespace tammar::internal::pq

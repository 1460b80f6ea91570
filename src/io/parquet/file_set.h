#pragma once

#include <mutex>

#include "io/parquet/parquet_file.h"
#include "io/table.h"

namespace tammar::internal::pq {

struct RowGroup {
  const ParquetFile* file;
  int index;
  size_t rows;
};

/// The statistics of one column of a table, in its type.
struct Zones {
  /// For each row group.
  std::vector<ChunkStatistics> chunks;
  /// The chunks' bounds as columns. Statistics leave NaN out, so for floats each of `maxes` is NaN.
  Column mins;
  Column maxes;
  /// Of all row groups together.
  ColumnStatistics summary;
};

/// The footers of a table's files, under one schema. Thread-safe.
class FileSet {
 public:
  /// Throws a data error if a column's types have no common one that loses nothing.
  FileSet(const std::vector<DataFile>& files, std::string name_column);

  const SchemaPtr& schema() const { return schema_; }
  /// Those that have rows, in the order of the data.
  const std::vector<RowGroup>& groups() const { return groups_; }
  double rows() const { return rows_; }

  /// The value of every row, for a column of the table that `file` does not have.
  Value AbsentValue(const ParquetFile& file, size_t column) const;
  /// Computed on first use.
  const Zones& ZonesOf(size_t column) const;

 private:
  ChunkStatistics StatisticsOf(const RowGroup& group, size_t column) const;

  std::vector<ParquetFile> files_;
  std::string name_column_;
  SchemaPtr schema_;
  std::vector<RowGroup> groups_;
  double rows_ = 0;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<const Zones>> zones_;
};

}  // namespace tammar::internal::pq

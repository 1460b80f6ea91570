#pragma once

#include <mutex>

#include "io/file_table.h"
#include "io/parquet/parquet_file.h"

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
  /// Throws a data error if a column's types have no common one that loses nothing, or if the files
  /// need other columns than the `settled` ones.
  FileSet(const TableFiles& files, std::string name_column, const SchemaPtr& settled = nullptr);
  /// For files whose views fit `schema`.
  FileSet(std::vector<ParquetFile> files, const SchemaPtr& schema);

  /// The stored columns, then the partition columns, then the one for the files' names.
  const SchemaPtr& schema() const { return schema_; }
  const SchemaPtr& stored_schema() const { return stored_schema_; }
  /// As far as the files state them.
  TypesByName PartitionTypes() const;
  /// Those that have rows, in the order of the data.
  const std::vector<RowGroup>& groups() const { return groups_; }
  double rows() const { return rows_; }
  /// Among the files that this was made from.
  size_t PositionOf(const ParquetFile& file) const { return &file - files_.data(); }

  /// Where `file` has a column of the table.
  std::optional<size_t> StoredColumn(const ParquetFile& file, size_t column) const;
  /// The value of every row, for a column of the table that `file` does not have.
  Value AbsentValue(const ParquetFile& file, size_t column) const;
  /// Computed on first use.
  const Zones& ZonesOf(size_t column) const;

 private:
  void FindGroups();
  ChunkStatistics StatisticsOf(const RowGroup& group, size_t column) const;

  std::vector<ParquetFile> files_;
  std::vector<std::vector<Value>> partition_values_;
  TypesByName hidden_types_;
  std::string name_column_;
  SchemaPtr stored_schema_;
  SchemaPtr schema_;
  std::vector<RowGroup> groups_;
  double rows_ = 0;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<const Zones>> zones_;
};

}  // namespace tammar::internal::pq

// The footers of all files of a Parquet table, and the statistics that follow from them.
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

/// Reads the files' footers in parallel, and returns them in the same order.
std::vector<ParquetFile> ReadFooters(const std::vector<DataFile>& files);

/// A zone map: the statistics of one column, in the table's type, for each of several ranges of
/// rows. The ranges are row groups, pages or files.
struct Zones {
  Zones(const Type& type, std::vector<ChunkStatistics> statistics);

  std::vector<ChunkStatistics> chunks;
  /// The chunks' bounds as columns. Statistics leave NaN out, so for floats each of `maxes` is NaN.
  Column mins;
  Column maxes;
  /// Estimates for all ranges together.
  ColumnStatistics summary;
};

/// The footers of a table's files, under one schema. Thread-safe.
class FileSet {
 public:
  /// Throws a data error if a column's types have no common one that loses nothing, or if the files
  /// need other columns than the `settled` ones.
  FileSet(const TableFiles& files, std::string name_column, const SchemaPtr& settled = nullptr);
  /// For the files of a lake table. Each must have a FileView that fits `schema`.
  FileSet(std::vector<ParquetFile> files, const SchemaPtr& schema);

  /// The stored columns, then the partition columns, then the one for the files' names.
  const SchemaPtr& schema() const { return schema_; }
  const SchemaPtr& stored_schema() const { return stored_schema_; }
  /// The methods below number columns as this does.
  const FieldColumns& fields() const { return *fields_; }
  /// The types of the partition columns, as far as the files record them.
  TypesByName PartitionTypes() const;
  /// The row groups that have rows, in the order of the data.
  const std::vector<RowGroup>& groups() const { return groups_; }
  double rows() const { return rows_; }
  /// Returns the position of `file` among the files that this set was made from.
  size_t PositionOf(const ParquetFile& file) const { return &file - files_.data(); }

  /// What has to be read of a file for a column of the table.
  struct Stored {
    /// Null if the file lacks the column.
    const FileColumn* column = nullptr;
    /// If false, `column` is a struct that contains the wanted field, and has to be read and
    /// converted whole.
    bool is_exact = true;
  };
  Stored Locate(const ParquetFile& file, size_t column) const;
  /// Returns the id of a row group's first row, if `column` is the one that numbers the rows; see
  /// FileView.
  std::optional<int64_t> FirstRowId(const ParquetFile& file, int group, size_t column) const;
  /// Returns the constant value of a column that `file` does not store: a partition value, a
  /// default, the file's name or null.
  Value AbsentValue(const ParquetFile& file, size_t column) const;
  /// Returns a column's zone map, with a zone for each row group. It is computed on first use.
  const Zones& ZonesOf(size_t column) const;
  /// See Table.
  std::optional<size_t> CountRows() const;
  ColumnFacts FactsOf(size_t column) const;
  /// Converts statistics from the file's type to the table's. Bounds that do not carry over are
  /// dropped.
  void Translate(const ParquetFile& file, size_t column, ChunkStatistics& chunk) const;
  /// Whether a row group's page index tells its pages apart by this column. Computed on first use.
  bool HasClusteredPages(size_t column) const;

 private:
  void FindGroups();
  ChunkStatistics StatisticsOf(const RowGroup& group, size_t column) const;

  std::vector<ParquetFile> files_;
  std::vector<std::vector<Value>> partition_values_;
  TypesByName hidden_types_;
  std::string name_column_;
  SchemaPtr stored_schema_;
  SchemaPtr schema_;
  std::optional<FieldColumns> fields_;
  std::vector<RowGroup> groups_;
  double rows_ = 0;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<const Zones>> zones_;
  mutable std::map<size_t, bool> has_clustered_pages_;
};

}  // namespace tammar::internal::pq

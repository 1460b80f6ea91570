// One version of an Iceberg or Delta table, as a library for that format has planned it.
#pragma once

#include <cstdint>
#include <optional>

#include "tammar/forward.h"

namespace tammar {

/// Where the data files keep a column, or a part of a nested one.
struct StoredAs {
  /// Parquet's field id, if the table identifies columns by id. It is used in the files that have
  /// ids.
  int id = -1;
  /// The names that it may have in files without ids.
  Names names;
  /// One for each field of a struct, one for a list, and two for a map.
  std::vector<StoredAs> children;
};

struct SnapshotFile {
  /// The location of a Parquet file, which must never change.
  std::string location;
  int64_t size = 0;
  /// The positions of the deleted rows, counted from 0 in the whole file.
  std::vector<int64_t> deleted_rows;
  /// The number of rows, including the deleted ones.
  std::optional<int64_t> rows;
  /// A number that is equal for the files of one partition.
  int64_t partition = 0;
};

/// What a table is partitioned by.
struct PartitionField {
  std::string name;
  /// The path to the source: a column's name, followed by the names of any nested fields.
  Names source;
  /// One of Iceberg's: identity, bucket, truncate, year, month, day, hour or void.
  std::string transform;
  /// The number of buckets, or the width of a truncation.
  int64_t argument = 0;
};

/// What a table's log says of the files' rows, so that a scan need not open all files. Each table
/// may be null. Otherwise it has a row for each file, and a null where a value is not known.
struct FileStatistics {
  /// These have the names and types of the table's columns. A bound need not be the value of any
  /// row.
  ArrowTable minima;
  ArrowTable maxima;
  ArrowTable null_counts;
  /// A column for each of `fields`.
  ArrowTable partitions;
  std::vector<PartitionField> fields;
};

struct EqualityDeletes;

struct TableSnapshot {
  /// How plans and errors refer to the table, such as "Delta table 'events'".
  std::string description;
  std::shared_ptr<arrow::Schema> schema;
  /// One for each column.
  std::vector<StoredAs> columns;
  std::vector<SnapshotFile> files;
  /// Has a row for each file, with the values of columns that the file lacks. Other missing columns
  /// are null.
  ArrowTable defaults;
  /// The columns of `defaults` whose value holds for every row of a file, and so can prune files.
  Names partition_columns;
  /// Whether a file that lacks a name may have it in another case, as in Delta.
  bool ignores_case = false;
  FileStatistics statistics;
  std::vector<EqualityDeletes> equality_deletes;
  /// How many of the last columns are only there for `equality_deletes`, and are not read.
  size_t hidden_columns = 0;
  /// These identify the table, and state that `version` was its newest. They are empty if an older
  /// version was asked for. Writing these rows back to the same table fails if it has changed
  /// since.
  std::string table_id;
  std::string version;
};

/// Rows that each delete the table's older rows with the same keys. Null keys are equal.
struct EqualityDeletes {
  TableSnapshot rows;
  /// The path of each key in both snapshots: a column's name, followed by the names of any nested
  /// fields.
  std::vector<Names> keys;
  /// A column of both snapshots that is greater for newer rows.
  std::string sequence;
};

}  // namespace tammar

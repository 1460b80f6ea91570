// The table for formats whose readers cannot filter: CSV, JSON, ORC and Arrow IPC. It adds the
// partition columns, and leaves filters and projection to PlainScan.
#pragma once

#include "io/file_table.h"
#include "io/plain_scan.h"

namespace tammar::internal {

/// What a format has found out about its files, and how to read them.
struct PlainFileSpec {
  /// The files' own columns, without the partition columns.
  std::vector<Field> fields;
  /// One entry for each field, or else empty.
  std::vector<ColumnStatistics> statistics;
  double rows = 0;
  size_t items = 0;
  /// Returns the position, among the table's files, of the file that a work item reads.
  std::function<size_t(size_t item)> file_of;
  /// Opens a reader. It is never asked for a partition column.
  OpenColumns open;
  /// If set, opens a reader of the same items that yields the bad rows which `open` leaves out.
  OpenColumns open_rejects;
  FileFormatPtr format;
  TypesByName stated_types;
};

FileTablePtr MakePlainFileTable(TableFiles files, PlainFileSpec spec);

/// The columns of a table of bad rows: file, line, reason and text.
const SchemaPtr& RejectsSchema();

/// Returns the types of the columns of `schema`, or none if it is null.
TypesByName TypesOf(const std::shared_ptr<arrow::Schema>& schema);

}  // namespace tammar::internal

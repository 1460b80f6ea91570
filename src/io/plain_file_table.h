// The table of a format that can only read whole columns.
#pragma once

#include "io/file_table.h"
#include "io/plain_scan.h"

namespace tammar::internal {

struct PlainFileParts {
  /// Without the partition columns.
  std::vector<Field> fields;
  /// One for each field, or none.
  std::vector<ColumnStatistics> statistics;
  double rows = 0;
  size_t items = 0;
  /// The position among the table's files of the one that a work item reads.
  std::function<size_t(size_t item)> file_of;
  /// It is never asked for a partition column.
  OpenColumns open;
  /// If set, reads the same items for the rows that `open` leaves out.
  OpenColumns open_rejects;
  FileFormatPtr format;
  TypesByName stated_types;
};

FileTablePtr MakePlainFileTable(TableFiles files, PlainFileParts parts);

/// file, line, reason and text.
const SchemaPtr& RejectsSchema();

/// Of a schema that may be null.
TypesByName TypesOf(const std::shared_ptr<arrow::Schema>& schema);

}  // namespace tammar::internal

// One channel's reader of a CSV table.
#pragma once

#include "io/csv/csv_layout.h"
#include "io/text/bad_rows.h"
#include "io/text/text_table.h"

namespace tammar::internal {

struct CsvFile {
  TextFile text;
  CsvLayout layout;
  /// The file's position among the table's files.
  size_t position = 0;
};

/// The columns of a table, which are the same for all its files.
struct CsvColumns {
  std::vector<std::string> names;
  std::map<std::string, CellFormat> formats;
  bool has_header = false;
};

/// Everything that was settled when the table was opened.
struct CsvInput {
  CsvOptions options;
  std::vector<CsvFile> files;
  TextItems items;
  CsvColumns columns;
};

/// Columns that a file lacks are null. `input` must outlive the source.
std::unique_ptr<RejectingSource> OpenCsvSource(const CsvInput& input, const SchemaPtr& columns,
                                               ChannelContext& context);

}  // namespace tammar::internal

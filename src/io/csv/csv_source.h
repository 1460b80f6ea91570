// One channel's reader of a CSV table.
#pragma once

#include "io/csv/csv_layout.h"
#include "io/text/text_table.h"

namespace tammar::internal {

struct CsvFile {
  TextFile text;
  CsvLayout layout;
};

/// All that was settled when the table was opened.
struct CsvInput {
  CsvOptions options;
  std::vector<CsvFile> files;
  TextItems items;
  std::map<std::string, CellFormat> formats;
};

/// Columns that a file lacks are null. `input` must outlive the source.
std::unique_ptr<Source> OpenCsvSource(const CsvInput& input, const SchemaPtr& columns,
                                      ChannelContext& context);

}  // namespace tammar::internal

// CSV tables.
//
// Opening one detects each file's dialect and header (csv_layout.h), and infers the columns' types
// (csv_types.h). A scan then reads byte ranges in parallel. Each finds its own first row, even
// where fields hold line breaks: csv_row_starts.h explains how. It tokenizes a block of rows at a
// time (csv_tokenizer.h), and converts only the wanted columns (text/cells.h). A compressed or
// transcoded file cannot be read from the middle, and is one work item.
#pragma once

#include "io/table.h"
#include "tammar/read_options.h"

namespace tammar::internal {

/// See ListFiles for `locations`. Columns are matched by name across files.
TablePtr OpenCsv(const std::vector<std::string>& locations, const CsvOptions& options);

void Transfer(Archive& archive, CsvOptions& options);

}  // namespace tammar::internal

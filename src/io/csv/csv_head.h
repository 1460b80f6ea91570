// Detects a CSV file's dialect: the one under which its first rows look most like a table.
#pragma once

#include "io/csv/csv_tokenizer.h"
#include "tammar/read_options.h"

namespace tammar::internal {

/// One of the first rows, with its byte range in the file.
struct HeadRow {
  std::vector<Cell> cells;
  int64_t offset = 0;
  int64_t end = 0;
  bool follows_blank = false;
};

using HeadRows = std::span<const HeadRow>;

inline bool IsEmptyCell(const Cell& cell) { return Trim(cell.text()).empty(); }

inline size_t CountFilled(const HeadRow& row) {
  return row.cells.size() - std::ranges::count_if(row.cells, IsEmptyCell);
}

struct CsvHead {
  CsvDialect dialect;
  /// The rows that are not blank. The window's block holds their text.
  std::vector<HeadRow> rows;
  /// The most common number of fields, or with null_padding the greatest.
  size_t width = 0;
};

/// Extends `window` until it holds a few rows, and consumes nothing. Throws a data error if the
/// first row is malformed.
CsvHead ReadHead(TextWindow& window, const CsvOptions& options);

/// Whether the text is digits with only the punctuation of numbers, dates and times.
bool LooksNumeric(std::string_view text);

}  // namespace tammar::internal

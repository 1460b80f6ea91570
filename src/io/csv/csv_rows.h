// Reads the rows of one byte range of a CSV file as columns of cells.
#pragma once

#include "io/csv/csv_layout.h"
#include "io/csv/csv_row_starts.h"
#include "io/text/bad_rows.h"

namespace tammar::internal {

/// Rows that were read together.
struct CsvBlock {
  /// The cells of each wanted field.
  std::vector<std::vector<Cell>> columns;
  /// Where each row begins in the file.
  std::vector<int64_t> offsets;
  /// Keeps the cells' text alive.
  Owner text;
  /// The text of each row as the file has it. This and the next are filled only if bad rows are
  /// rejected.
  std::vector<std::string_view> written;
  /// The malformed rows that were left out.
  BadRows bad_rows;
};

/// All arguments of the constructor must outlive this object.
class CsvRows {
 public:
  /// See CsvRowStarts::Seek for `longest_row`.
  CsvRows(TextReader& reader, const CsvLayout& layout, const CsvOptions& options, TextRange range,
          CsvRowStarts& starts, size_t longest_row = kMaxRowBytes);

  /// Replaces `block` with the given fields of the next rows, which may be none. Returns false at
  /// the end of the range. Throws a data error for a malformed row, unless it can be rejected.
  bool Next(std::span<const size_t> fields, CsvBlock& block);

 private:
  std::string FindFault(CsvTokenizer::Step step, std::span<const Cell> row) const;
  bool TakeOpenLastLine(size_t begin, CsvBlock& block);

  const CsvLayout& layout_;
  const CsvOptions& options_;
  CsvRowStarts& starts_;
  TextWindow window_;
  std::vector<Cell> padded_;
  int64_t end_;
  bool keeps_empty_rows_;
  bool rejects_;
  bool needs_text_ = false;
  bool is_done_ = false;
};

}  // namespace tammar::internal

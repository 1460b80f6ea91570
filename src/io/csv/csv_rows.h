// Reads the rows of one byte range of a CSV file as columns of cells.
#pragma once

#include "io/csv/csv_layout.h"
#include "io/csv/csv_row_starts.h"
#include "io/text/bad_rows.h"

namespace tammar::internal {

/// A cell that suggests that its row is not data. It is a fault only if it does not convert.
struct StrayCell {
  /// Where its row begins in the file.
  int64_t offset = 0;
  size_t field = 0;
  Cell cell;
};

/// Whether `text` is the column's name, as it is where files with headers were concatenated.
bool RepeatsName(std::string_view text, std::string_view name);

/// Says what kind of row `stray` suggests: totals, a repeated header or units. Returns nothing if
/// it suggests none of them.
std::optional<std::string_view> DescribeStrayRow(const StrayCell& stray, const CsvLayout& layout);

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
  /// The stray cells of the watched fields, in the file's order.
  std::vector<StrayCell> strays;
};

/// All arguments of the constructor must outlive this object.
class CsvRows {
 public:
  /// See CsvRowStarts::Seek for `longest_row`.
  CsvRows(TextReader& reader, const CsvLayout& layout, const CsvOptions& options, TextRange range,
          CsvRowStarts& starts, size_t longest_row = kMaxRowBytes);

  /// Makes Next look for stray cells in `fields`, whether or not they are wanted. They are the
  /// fields that do not hold text, and must outlive this object.
  void Watch(std::span<const size_t> fields);

  /// Replaces `block` with the given fields of the next rows, which may be none. Returns false at
  /// the end of the range. Throws a data error for a malformed row, unless it can be rejected.
  bool Next(std::span<const size_t> fields, CsvBlock& block);

 private:
  bool MayBeStray(std::span<const Cell> row, int64_t offset) const;
  void FindStrays(std::span<const Cell> row, int64_t offset, bool quotes_nulls,
                  CsvBlock& block) const;
  std::string FindFault(CsvTokenizer::Step step, std::span<const Cell> row) const;
  bool TakeOpenLastLine(size_t begin, CsvBlock& block);

  const CsvLayout& layout_;
  const CsvOptions& options_;
  CsvRowStarts& starts_;
  TextWindow window_;
  std::vector<Cell> padded_;
  std::span<const size_t> watched_;
  size_t first_watched_ = 0;
  int64_t tail_ = TextRange::kNoEnd;  // From this offset on, every row is searched for stray cells.
  int64_t units_row_;                 // Negative if there is none.
  int64_t end_;
  bool keeps_empty_rows_;
  bool rejects_;
  bool needs_text_ = false;
  bool is_done_ = false;
};

}  // namespace tammar::internal

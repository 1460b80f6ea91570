// Works out from the start of a CSV file how its table is laid out.
#pragma once

#include "io/csv/csv_header.h"

namespace tammar::internal {

struct CsvLayout {
  CsvDialect dialect;
  /// Where the rows begin, after any title and header.
  int64_t first_row = 0;
  bool has_header = false;
  /// If the first row may as well be a header as data, this is the message that says so. The layout
  /// then assumes no header.
  std::string header_doubt;
  /// The offset of the first row, if it seems to hold the columns' units. It is read like any other
  /// row, but is left out of type inference.
  std::optional<int64_t> units_row;
  /// One unique name for each field of a row. Empty if the file is empty and no names were given.
  std::vector<std::string> names;
  /// Whether a row may end in one more separator.
  bool trailing_separator = false;
  /// Whether the writer quotes every field, so that quotes do not set text apart from null.
  bool quotes_all = false;
  /// Whether it quotes only where it must, so that "NA" in quotes is text.
  bool quotes_sparingly = false;
};

/// Looks at about `bytes` of text, and settles only what `options` leave open.
CsvLayout DetectLayout(const TextFile& file, const CsvOptions& options, int64_t bytes);

/// Returns the hints for type inference that `options` give for a file in `dialect`.
FormatHints HintsFor(const CsvOptions& options, const CsvDialect& dialect);

/// Whether the row holds nothing but separators, or is a line of spaces.
inline bool IsBlankRow(std::span<const Cell> row) {
  if (row.size() == 1) return !row[0].quoted && Trim(row[0].text()).empty();
  return std::ranges::all_of(row, [](const Cell& cell) { return cell.size == 0 && !cell.quoted; });
}

/// Whether the row is "" followed only by separators, which is how Tammar writes a row of nulls.
inline bool IsNullRow(std::span<const Cell> row) {
  const auto is_bare = [](const Cell& cell) { return cell.size == 0 && !cell.quoted; };
  return row[0].size == 0 && row[0].quoted && row.size() > 1 &&
         std::ranges::all_of(row.subspan(1), is_bare);
}

/// Whether `cell` is one of the spellings of null.
inline bool IsNullCell(const Cell& cell, const CsvOptions& options, bool quotes_all = false) {
  if (cell.quoted && !quotes_all) return false;
  if (!options.null_values) return cell.size == 0;
  const std::vector<std::string>& nulls = *options.null_values;
  return std::ranges::find(nulls, cell.text()) != nulls.end();
}

/// Whether a row with invalid bytes is set aside. That works only for UTF-8, since other encodings
/// cannot be decoded past such bytes.
inline bool RejectsBadBytes(const CsvOptions& options, const TextFile& file) {
  return options.on_bad_rows == OnBadRows::kReject && file.encoding.empty();
}

inline constexpr std::string_view kEncodingAdvice = "set encoding, such as 'cp1252' or 'utf-16'";

}  // namespace tammar::internal

// Turns the text of a column's values into a vector, with the parsers that casts use. Unlike a cast
// it refuses what it would have to round or cut, and says which cell that is.
#pragma once

#include <span>

#include "core/vector.h"
#include "expr/number_parser.h"
#include "io/text/text_file.h"

namespace tammar::internal {

/// The text of one value, unescaped. It owns nothing.
struct Cell {
  const char* data = nullptr;  ///< A null pointer stands for SQL's null.
  uint32_t size = 0;
  bool quoted = false;

  bool is_null() const { return data == nullptr; }
  std::string_view text() const { return {data, size}; }
};

/// What a sample has left open: whether 01/02 has the day first, or whether 1,234 is a fraction.
enum class Ambiguity : uint8_t { kNone, kDateOrder, kDecimalSeparator };

/// How a column's values are spelled.
struct CellFormat {
  Type type = TypeId::kString;
  /// The user chose the type. Otherwise only spellings that inference accepts for it convert.
  bool is_given = false;
  /// Whether blanks and markers such as NA are null where they are no value of the type.
  bool null_markers = false;
  /// If the type is given, only the decimal separator and the grouping count.
  NumberStyle numbers;
  /// A format for TimeFormat. If it is empty, dates are in ISO's form.
  std::string date_format;
  /// If set, the sample could be read in several ways, and only cells on which they agree convert.
  Ambiguity ambiguity = Ambiguity::kNone;
  /// If the date order is ambiguous, the other formats that fit the sample.
  std::vector<std::string> other_date_formats;

  bool operator==(const CellFormat&) const = default;
};

/// Returns the formats that an ambiguous format may stand for, or else just `format`.
std::vector<CellFormat> ReadingsOf(const CellFormat& format);

struct Converted {
  /// Null if a cell did not convert. Its strings point into the cells' text.
  std::shared_ptr<Vector> vector;
  size_t failed_cell = 0;
};

/// Converts all cells, or finds the first that does not convert. Throws a query error for a type
/// that text cannot be cast to.
Converted ConvertCells(std::span<const Cell> cells, const CellFormat& format);

/// The positions of all cells that do not convert, ascending.
std::vector<size_t> FindFailures(std::span<const Cell> cells, const CellFormat& format);

/// Whether a cell that did not convert is a value in some reading of an ambiguous format.
bool IsAmbiguous(const Cell& cell, const CellFormat& format);

/// The end of a message about a cell that did not convert: the column, the value, and what to do
/// about it. `types_option` names the option that sets types.
std::string DescribeFailure(std::string_view column, const Cell& cell, const CellFormat& format,
                            std::string_view types_option);

/// Whether `text` is what a spreadsheet's row of totals begins with.
bool IsTotalLabel(std::string_view text);

/// Whether `text` is blank, or a usual spelling of a missing value.
bool IsNullMarker(std::string_view text);

/// Whether `cell` is null in a column of inferred numbers, dates or the like. Quotes make a word
/// text.
inline bool IsMissing(const Cell& cell, bool null_markers) {
  if (cell.is_null()) return true;
  return null_markers && (cell.quoted ? Trim(cell.text()).empty() : IsNullMarker(cell.text()));
}

}  // namespace tammar::internal

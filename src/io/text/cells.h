// Turns the text of a column's values into a vector. Arrow's converters drop leading zeros, round
// long integers and cannot say which row failed, so these are our own.
#pragma once

#include <span>

#include "core/vector.h"
#include "io/text/numbers.h"

namespace tammar::internal {

/// The text of one value, unescaped. It owns nothing.
struct Cell {
  const char* data = nullptr;  ///< Null for a null.
  uint32_t size = 0;
  bool quoted = false;

  bool is_null() const { return data == nullptr; }
  std::string_view text() const { return {data, size}; }
};

enum class Ambiguity : uint8_t { kNone, kDateOrder, kDecimalMark };

/// How a column's values are spelled.
struct CellFormat {
  Type type = TypeId::kString;
  /// The user chose the type. Otherwise only spellings that inference accepts for it convert.
  bool is_given = false;
  /// Whether blanks and markers such as NA are null where they are no value of the type.
  bool null_markers = false;
  char decimal_mark = '.';
  bool grouped = false;  ///< See NumberStyle.
  /// See ParseMoment.
  std::string date_format;
  /// If set, the sample could be read in two ways, so only nulls convert.
  Ambiguity ambiguity = Ambiguity::kNone;
};

struct Converted {
  /// Null if a cell did not convert. Its strings point into the cells' text.
  std::shared_ptr<Vector> vector;
  size_t failed_cell = 0;
};

/// Throws a query error for a type that text cannot be cast to.
Converted ConvertCells(std::span<const Cell> cells, const CellFormat& format);

/// The positions of all cells that do not convert, ascending.
std::vector<size_t> FindFailures(std::span<const Cell> cells, const CellFormat& format);

/// The end of a message about a cell that did not convert: the column, the value, and what to do
/// about it. `types_option` names the option that sets types.
std::string DescribeFailure(std::string_view column, const Cell& cell, const CellFormat& format,
                            std::string_view types_option);

/// Whether `text` is what a spreadsheet's row of totals begins with.
bool IsTotalLabel(std::string_view text);

/// Whether `text` is blank, or a usual spelling of a missing value.
bool IsNullMarker(std::string_view text);

}  // namespace tammar::internal

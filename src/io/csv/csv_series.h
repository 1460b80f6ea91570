// Tells numbers that name columns, as years do, from numbers that are a row of data.
//
// Two things set names apart. They form a series along the row, where the rows below do not. And
// each is unlike its column: whole above fractions, or of another order of magnitude. Both together
// make a header. One alone, where chance would seldom give it, leaves the matter unclear.
#pragma once

#include "io/csv/csv_header.h"

namespace tammar::internal {

struct ColumnNumber {
  double value = 0;
  /// Whether it is written with digits alone, where 3.0 is not.
  bool is_whole = false;
};

/// A column whose first row has a number.
struct NumberedColumn {
  ColumnNumber first;
  /// One entry for each further row. It is unset where that row has no number.
  std::vector<std::optional<ColumnNumber>> below;
  /// Whether those rows have values, but no numbers.
  bool is_of_other_kind = false;

  /// Whether the first number is unlike the values below it.
  bool StandsOut() const;
};

/// What else the first row holds.
enum class OtherCells : uint8_t { kNothing, kWords, kEmptyCorner };

/// Tells whether the numbers of the first row are names or data. `columns` must not be empty.
FirstRow ClassifyNumbers(std::span<const NumberedColumn> columns, OtherCells others);

/// Whether the first numbers go in even steps, or many of them are sorted, unlike those below.
bool FormSeries(std::span<const NumberedColumn> columns);

}  // namespace tammar::internal

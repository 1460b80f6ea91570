// Chooses a column's type and spelling: the first under which every sampled value converts.
#pragma once

#include "io/text/cells.h"

namespace tammar::internal {

/// What is known of a column before its values are seen.
struct FormatHints {
  std::optional<Type> type;
  /// See CellFormat.
  bool null_markers = false;
  /// These two say which kinds of value the text may stand for. Local dates are those that are not
  /// in ISO's form.
  bool numbers_and_bools = true;
  bool local_dates = true;
  std::optional<char> decimal_separator;
  /// Whether 1,5 is a number rather than a list, even though `decimal_separator` is unset.
  bool decimal_commas = false;
  std::string date_format;
  std::string timestamp_format;
};

/// Throws a query error unless both formats are empty or fit for reading.
void CheckTimeFormats(const FormatHints& hints);

struct InferredColumn {
  CellFormat format;
  /// The sample, converted under that format. It is null if that fails, which a scan then reports.
  VectorPtr values;
};

/// Falls back on text if no other type fits, or if the sample has no values.
InferredColumn InferColumn(std::span<const Cell> sample, const FormatHints& hints);

/// Whether `text` alone could be a date, a time or both.
bool MayBeMoment(std::string_view text, const FormatHints& hints);

/// The decimal separator that a column's values prove, if they prove one.
std::optional<char> ShownDecimalSeparator(std::span<const Cell> sample, const CellFormat& format);

/// Whether `sample` has values such as 1.234, and all may be whole numbers with `separator`
/// between their thousands.
bool MayBeThousands(std::span<const Cell> sample, char separator);

}  // namespace tammar::internal

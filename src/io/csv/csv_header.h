// Detects whether the first row of a CSV file is a header.
#pragma once

#include "io/csv/csv_head.h"
#include "io/text/inference.h"

namespace tammar::internal {

enum class FirstRow : uint8_t { kHeader, kData, kUnclear };

/// Each method takes some rows, and compares the first with those below it. `options` must outlive
/// the detector.
class HeaderDetector {
 public:
  HeaderDetector(const CsvOptions& options, const CsvDialect& dialect);

  /// Goes by the rows, and by the names and types that the user gave. It ignores the option
  /// `header`.
  FirstRow Classify(HeadRows rows) const;
  /// Whether there is evidence of a header. Classify takes a row of words for one even without any.
  bool IsCertain(HeadRows rows) const;
  /// Whether the first row holds units, such as kg and EUR above numbers.
  bool IsUnits(HeadRows rows) const;

  /// Whether `row` has a number, a date or the like.
  bool HasValue(const HeadRow& row) const;
  /// Whether `row` has exactly the names that the user gave.
  bool HasGivenNames(const HeadRow& row) const;

 private:
  std::optional<FirstRow> Weigh(HeadRows rows) const;

  const CsvOptions& options_;
  FormatHints hints_;
};

/// Whether `name` could make a header pass for data, as 2024 and NA could. Such a header is known
/// for one if all its names are in quotes, and the values below it are not.
bool LooksLikeValue(std::string_view name);

}  // namespace tammar::internal

// Reads dates and times of day from text.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/type.h"

namespace tammar::internal {

/// A date with an optional time of day and offset from UTC.
struct Moment {
  int32_t days = 0;
  int64_t nanos = 0;  ///< Since midnight.
  bool has_clock = false;
  std::optional<int> offset_seconds;

  /// Since 1970 in UTC, if `unit` holds it exactly.
  std::optional<int64_t> Count(TimeUnit unit) const;
};

/// Days since 1970, for exactly YYYY-MM-DD.
std::optional<int32_t> ParseIsoDate(std::string_view text);

/// `date_format` is for strptime; if it is empty, dates are YYYY-MM-DD.
std::optional<Moment> ParseMoment(std::string_view text, const std::string& date_format);

/// H:MM[:SS[.fraction]] [AM|PM], as a moment of the first day of 1970.
std::optional<Moment> ParseTimeOfDay(std::string_view text);

}  // namespace tammar::internal

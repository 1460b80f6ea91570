// Reads dates, times and intervals from text, for casts and for the readers of files alike.
#pragma once

#include "expr/infinity.h"
#include "expr/time_format.h"

namespace tammar::internal {

/// A date, a time of day or both, as parsed from text.
struct ParsedDateTime {
  std::optional<int32_t> days;        ///< Since 1970.
  std::optional<int64_t> nanos;       ///< Since midnight, up to 24:00.
  std::optional<int64_t> utc_offset;  ///< In seconds; 0 for the zones UTC and GMT.
  Text zone;                          ///< The name of any other zone. It points into the text.

  // These flags describe how the text was written. The readers of files use them to refuse text
  // that is ambiguous, or that would lose something. Casts refuse only an odd offset.

  /// The year has fewer than four digits, so it could be a day or a month.
  bool has_short_year = false;
  /// The text departs from ISO 8601's YYYY-MM-DD or MM:SS, or its time is 24:00.
  bool is_loose = false;
  /// Digits past the nanoseconds were dropped.
  bool is_truncated = false;
  /// The offset has a lone digit, as in +5 or +053.
  bool has_odd_offset = false;
  /// The text is the word epoch, infinity or -infinity, which no time zone shifts.
  bool is_word = false;

  bool is_infinite() const { return days && !IsFiniteTime(*days); }
  bool has_time_zone() const { return utc_offset || !zone.empty(); }
  /// Returns the nanoseconds since 1970, with any UTC offset subtracted.
  Int128 Nanos() const {
    return (Int128{days.value_or(0)} * kNanosPerDay) + nanos.value_or(0) -
           (utc_offset.value_or(0) * kNanosPerSecond);
  }
};

/// The fast path for exactly YYYY-MM-DD. Returns the days since 1970.
std::optional<int32_t> ParseIsoDate(Text text);

/// Parses a date with the year first, a time or both, and then an optional offset or name of a
/// zone. It also accepts epoch and the infinities, which count as loose.
std::optional<ParsedDateTime> ParseDateTime(Text text);

/// Parses text that starts in `format`. A time or a zone that the format lacks may follow.
std::optional<ParsedDateTime> ParseDateTime(Text text, const TimeFormat& format);

/// Parses text such as '1 year 2.5 days 03:00:00 ago'.
std::optional<Interval> ParseInterval(Text text);

}  // namespace tammar::internal

// Converts timestamps between UTC and the local time of a zone. A zone is a name such as
// Europe/Berlin or PST, in any letter case, or an offset such as +05:30 or UTC-8. An unknown zone
// is a query error.
#pragma once

#include <optional>

#include "core/column.h"

namespace tammar::internal {

/// Immutable and cheap to copy. Infinite times stay infinite, and a time within hours of the end of
/// its range stays as it is.
class TimeZone {
 public:
  /// Makes the zone UTC.
  TimeZone() = default;
  /// Throws the error for an unknown zone.
  static TimeZone Named(std::string_view name);
  static std::optional<TimeZone> Find(std::string_view name);
  /// The zone of a timestamp type, or UTC if it has none.
  static TimeZone Of(const Type& type);

  /// Returns the zone's name in the form that Arrow accepts.
  std::string name() const;
  bool is_utc() const { return rules_ == nullptr && offset_ == 0; }

  /// Returns the seconds by which local time is ahead of UTC at the instant `seconds` after 1970.
  int64_t OffsetAt(int64_t seconds) const;
  /// Returns the local time at `instant`.
  int64_t ToLocal(int64_t instant, TimeUnit unit) const;
  /// The inverse of ToLocal. A local time that occurs twice gives the later instant, and one that
  /// is skipped is read with the offset from before the transition.
  int64_t FromLocal(int64_t local, TimeUnit unit) const;

 private:
  class Rules;

  const Rules* rules_ = nullptr;  // They last as long as the process.
  int64_t offset_ = 0;            // The fixed offset of a zone without rules.
};

/// Returns the local times in `zone` at `instants`, as timestamps of the same unit without a zone.
Column ToLocalTime(const Column& instants, const std::string& zone);

/// The inverse, as timestamps in `zone`.
Column FromLocalTime(const Column& local, const std::string& zone);

/// Like FromLocalTime, for one time whose zone comes from the data. Returns nullopt if the zone is
/// unknown.
std::optional<int64_t> InstantOf(int64_t local, TimeUnit unit, std::string_view zone);

}  // namespace tammar::internal

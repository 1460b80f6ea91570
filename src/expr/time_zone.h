// Moves timestamps between UTC and the clocks of a zone: a name such as Europe/Berlin or PST in any
// letter case, or an offset such as +05:30 or UTC-8. An unknown zone is a query error.
#pragma once

#include <optional>

#include "core/column.h"

namespace tammar::internal {

/// Immutable and cheap to copy. Infinite times stay infinite, and a time within hours of the end of
/// its range stays as it is.
class TimeZone {
 public:
  /// UTC.
  TimeZone() = default;
  /// Throws the error for an unknown zone.
  static TimeZone Named(std::string_view name);
  static std::optional<TimeZone> Find(std::string_view name);
  /// The zone of a timestamp type, or UTC if it has none.
  static TimeZone Of(const Type& type);

  /// As Arrow spells it.
  std::string name() const;
  bool is_utc() const { return rules_ == nullptr && offset_ == 0; }

  /// The seconds by which the clocks are ahead of UTC, so many `seconds` after 1970.
  int64_t OffsetAt(int64_t seconds) const;
  /// What the clocks show at `instant`.
  int64_t ToLocal(int64_t instant, TimeUnit unit) const;
  /// The inverse. A time that the clocks show twice is the later instant, and one that they skip is
  /// read with the offset from before the jump.
  int64_t FromLocal(int64_t local, TimeUnit unit) const;

 private:
  class Rules;

  const Rules* rules_ = nullptr;  // They last as long as the process.
  int64_t offset_ = 0;            // Of a zone without rules.
};

/// Throws the error for an unknown zone.
void CheckZone(const std::string& zone);

/// What the clocks of `zone` show at `instants`, as timestamps of the same unit without a zone.
Column ToLocalTime(const Column& instants, const std::string& zone);

/// The inverse, as timestamps in `zone`.
Column FromLocalTime(const Column& local, const std::string& zone);

/// FromLocalTime for one time, whose zone comes from the data; nothing if the zone is unknown.
std::optional<int64_t> InstantOf(int64_t local, TimeUnit unit, std::string_view zone);

}  // namespace tammar::internal

#pragma once

#include "expr/calendar.h"
#include "expr/time_zone.h"

namespace tammar::internal {

/// Calendar arithmetic on the finite values of one timestamp type. Months and days follow the
/// clocks of its zone, and the rest of an interval is elapsed time.
class Timeline {
 public:
  explicit Timeline(const Type& type)
      : zone_(TimeZone::Of(type)),
        unit_(type.unit()),
        tick_(NanosPerTick(unit_)),
        day_(kNanosPerDay / tick_),
        has_zone_(!type.zone().empty()) {}

  /// The result may lie outside the range of the type.
  Int128 Add(int64_t ticks, Interval span) const {
    const int64_t elapsed = span.nanos / tick_;
    if (span.months == 0 && span.days == 0) return Int128{ticks} + elapsed;
    if (!has_zone_) return AddToDate(ticks, span) + elapsed;
    // As in DuckDB, an interval with a negative part applies its time first.
    const bool is_time_first = span.months < 0 || span.days < 0 || elapsed < 0;
    Int128 at = Int128{ticks} + (is_time_first ? elapsed : 0);
    if (span.months != 0) at = AddToLocalTime(at, {span.months, 0, 0});
    if (span.days != 0) at = AddToLocalTime(at, {0, span.days, 0});
    return !Fits(at) || is_time_first ? at : at + elapsed;
  }

  /// Returns a - b as whole days, counted from the earlier time, and the time that is left.
  Interval Subtract(int64_t a, int64_t b) const {
    if (zone_.is_utc()) {
      const Int128 ticks = Int128{a} - b;
      return MakeInterval(0, ticks / day_, ticks % day_ * tick_);
    }
    const auto [early, late] = std::minmax(a, b);
    const auto rest_after = [&, from = early, to = late](Int128 count) {
      return to - Add(from, MakeInterval(0, count, 0));
    };
    // The local times give the number of days, to within one where the offset changes.
    Int128 days = (Int128{zone_.ToLocal(late, unit_)} - zone_.ToLocal(early, unit_)) / day_ + 1;
    while (days > 0 && rest_after(days) < 0) --days;
    const Int128 rest = rest_after(days);
    const int sign = a < b ? -1 : 1;
    return MakeInterval(0, sign * days, sign * rest * tick_);
  }

  /// How many days can be added to `from`, or taken from it, without passing `to`.
  int64_t WholeDays(int64_t from, int64_t to) const {
    if (from <= to) return Subtract(to, from).days;
    int64_t days = Subtract(to, from).days - 1;
    while (days < 0 && Add(from, MakeInterval(0, days, 0)) < to) ++days;
    return days;
  }

 private:
  static bool Fits(Int128 ticks) { return ticks == static_cast<int64_t>(ticks); }

  // Moves the local time by months or by days. If days lead into an hour that occurs twice, the
  // offset stays as it was.
  Int128 AddToLocalTime(Int128 instant, Interval span) const {
    if (!Fits(instant)) return instant;
    const int64_t start = zone_.ToLocal(static_cast<int64_t>(instant), unit_);
    const Int128 local = AddToDate(start, span);
    const Int128 unchanged = instant + (local - start);
    if (!Fits(local) || !Fits(unchanged)) return Fits(local) ? unchanged : local;
    if (span.months == 0 && zone_.ToLocal(static_cast<int64_t>(unchanged), unit_) == local)
      return unchanged;
    return zone_.FromLocal(static_cast<int64_t>(local), unit_);
  }

  Int128 AddToDate(int64_t local, Interval span) const {
    Int128 days = span.days;
    if (span.months != 0) {
      const int64_t date = FloorDivide(local, day_);
      days += AddMonths(date, span.months) - date;
    }
    return local + days * day_;
  }

  TimeZone zone_;
  TimeUnit unit_;
  int64_t tick_;  // In nanoseconds.
  int64_t day_;   // In ticks.
  bool has_zone_;
};

}  // namespace tammar::internal

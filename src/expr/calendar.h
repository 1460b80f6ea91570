// The proleptic Gregorian calendar, in which the year before 1 is 0.
#pragma once

#include <array>

#include "core/time_units.h"
#include "expr/numeric.h"

namespace tammar::internal {

inline int64_t TicksPerSecond(TimeUnit unit) {
  return std::array<int64_t, 4>{1, 1'000, kMicrosPerSecond,
                                kNanosPerSecond}[static_cast<int>(unit)];
}
inline int64_t NanosPerTick(TimeUnit unit) {
  return std::array<int64_t, 4>{kNanosPerSecond, 1'000'000, 1'000, 1}[static_cast<int>(unit)];
}

/// Calls `loop` with the number of ticks in a day. For microseconds, the usual unit, that is a
/// compile-time constant, which is cheap to divide by.
template <class Loop>
auto WithTicksPerDay(TimeUnit unit, Loop loop) {
  if (unit == TimeUnit::kMicro) return loop(std::integral_constant<int64_t, kMicrosPerDay>());
  return loop(TicksPerSecond(unit) * kSecondsPerDay);
}

struct CivilDate {
  int64_t year;
  int64_t month;
  int64_t day;
};

// Both conversions count from 1 March of the year 0, so that a leap day ends its year, in cycles
// of 400 years.
inline constexpr int64_t kDaysPerCycle = 146'097;
inline constexpr int64_t kDaysBeforeEpoch = 719'468;

inline int64_t ToDays(const CivilDate& date) {
  const int64_t year = date.year - (date.month <= 2);
  const int64_t in_cycle = FloorModulo(year, 400);
  const int64_t in_year = (153 * ((date.month + 9) % 12) + 2) / 5 + date.day - 1;
  return FloorDivide(year, 400) * kDaysPerCycle + in_cycle * 365 + in_cycle / 4 - in_cycle / 100 +
         in_year - kDaysBeforeEpoch;
}

/// `day` counts from the start of a cycle, and is below 2^30. Loops over this can be vectorised.
inline std::array<uint32_t, 3> YearMonthDay(uint32_t day) {
  // In quarters of a day, every century has one length, and so has every year within it.
  const uint32_t century = (4 * day + 3) / uint32_t{kDaysPerCycle};
  const uint32_t in_century = (4 * day + 3 - century * uint32_t{kDaysPerCycle}) | 3;
  const uint32_t year = in_century / 1461;
  const uint32_t in_year = (in_century - year * 1461) / 4;
  const uint32_t month = (5 * in_year + 2) / 153;
  return {100 * century + year + (month >= 10), month < 10 ? month + 3 : month - 9,
          in_year - (153 * month + 2) / 5 + 1};
}

inline CivilDate ToCivil(int64_t days) {
  const int64_t cycle = FloorDivide(days + kDaysBeforeEpoch, kDaysPerCycle);
  const auto [year, month, day] = YearMonthDay(days + kDaysBeforeEpoch - cycle * kDaysPerCycle);
  return {cycle * 400 + year, month, day};
}

inline int64_t DaysInMonth(int64_t year, int64_t month) {
  if (month != 2) return 30 + (month + month / 8) % 2;
  return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28;
}

/// Returns the days since 1970, or nullopt if there is no such date or a DATE cannot hold it.
inline std::optional<int32_t> CheckedDays(const CivilDate& date) {
  constexpr int64_t kMaxYears = 5'900'000;
  if (date.year < -kMaxYears || date.year > kMaxYears || date.month < 1 || date.month > 12 ||
      date.day < 1 || date.day > DaysInMonth(date.year, date.month)) {
    return std::nullopt;
  }
  const int64_t days = ToDays(date);
  // The ends of the range stand for the infinities.
  return std::abs(days) < INT32_MAX ? std::optional<int32_t>(days) : std::nullopt;
}

/// If the new month is too short for the day, the result is its last day.
inline int64_t AddMonths(int64_t days, int64_t months) {
  const CivilDate date = ToCivil(days);
  const int64_t count = date.year * 12 + date.month - 1 + months;
  const int64_t year = FloorDivide(count, 12);
  const int64_t month = FloorModulo(count, 12) + 1;
  return ToDays({year, month, std::min(date.day, DaysInMonth(year, month))});
}

/// Returns 0 for a Monday. 1 January 1970 was a Thursday.
inline int64_t DaysSinceMonday(int64_t days) { return FloorModulo(days + 3, 7); }

inline int64_t DayOfYear(int64_t days) { return days - ToDays({ToCivil(days).year, 1, 1}) + 1; }

// An ISO week belongs to the year of its Thursday.
inline int64_t IsoYear(int64_t days) { return ToCivil(days - DaysSinceMonday(days) + 3).year; }
inline int64_t IsoWeek(int64_t days) {
  return (DayOfYear(days - DaysSinceMonday(days) + 3) + 6) / 7;
}

/// Throws a data error if a part is too large.
inline Interval MakeInterval(Int128 months, Int128 days, Int128 nanos) {
  return {Narrow<int32_t>(months, "an interval"), Narrow<int32_t>(days, "an interval"),
          Narrow<int64_t>(nanos, "an interval")};
}

enum class DatePart : uint8_t {
  kMillennium,
  kCentury,
  kDecade,
  kYear,
  kQuarter,
  kMonth,
  kWeek,
  kDay,
  kHour,
  kMinute,
  kSecond,
  kMillisecond,
  kMicrosecond,
  kNanosecond,
  // The parts above are also units.
  kDayOfWeek,
  kIsoDayOfWeek,
  kDayOfYear,
  kIsoYear,
  kYearWeek,
  kEra,
  kEpoch,
  kJulianDay,
  kTimezone,
  kTimezoneHour,
  kTimezoneMinute,
};

/// Takes any case, plurals and the usual abbreviations.
std::optional<DatePart> FindDatePart(std::string_view name);

/// Returns the length of a unit, and zero for the parts that are not units.
Interval LengthOf(DatePart unit);

}  // namespace tammar::internal

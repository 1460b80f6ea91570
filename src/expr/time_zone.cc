#include "expr/time_zone.h"

#include "core/value.h"
#include "expr/arrow_call.h"
#include "expr/calendar.h"
#include "expr/kernel.h"

namespace tammar::internal {
namespace {

// The zone database lists changes of the clocks up to 2037. A later time takes them from the last
// listed year in which its date falls on the same weekday.
int64_t WithinListedYears(int64_t seconds) {
  constexpr int64_t kLastListed = 2037;
  constexpr int64_t kEndOfListed = 2'145'916'800;
  constexpr int64_t kEarliest = -10'000 * 365 * kSecondsPerDay;
  if (seconds < kEndOfListed) return std::max(seconds, kEarliest);
  const int64_t days = seconds / kSecondsPerDay;
  CivilDate date = ToCivil(days);
  const int64_t february = DaysInMonth(date.year, 2);
  date.year = kLastListed;
  while (DaysInMonth(date.year, 2) != february || (days - ToDays(date)) % 7 != 0) --date.year;
  return ToDays(date) * kSecondsPerDay + seconds % kSecondsPerDay;
}

// The seconds by which `zone` is ahead of UTC, `shift` seconds after each of `instants`.
Column OffsetsAt(const Column& instants, int64_t shift, const std::string& zone) {
  const int64_t ticks = TicksPerSecond(instants.type().unit());
  const Column seconds =
      MapRows(Type::Timestamp(TimeUnit::kSecond, zone), {&instants, 1}, [=](int64_t instant) {
        constexpr int64_t kRoomToShift = int64_t{1} << 62;
        return WithinListedYears(std::min(FloorDivide(instant, ticks), kRoomToShift) + shift);
      });
  return MapRows(TypeId::kInt64, std::array{CallArrow("local_timestamp", seconds), seconds},
                 [](int64_t local, int64_t utc) { return local - utc; });
}

// A time within hours of the end of its range stays as it is.
Column Shift(const Column& times, const Column& seconds, int64_t sign, const Type& type) {
  const int64_t ticks = sign * TicksPerSecond(type.unit());
  return MapRows(type, std::array{times, seconds}, [=](int64_t time, int64_t offset) {
    int64_t shifted = 0;
    return __builtin_add_overflow(time, offset * ticks, &shifted) ? time : shifted;
  });
}

}  // namespace

void CheckZone(const std::string& zone) {
  try {
    if (!zone.empty())
      return void(ToLocalTime(Value::Integer(TypeId::kTimestamp, 0).Repeat(1), zone));
  } catch (const Error& error) {
    if (error.fault() != Fault::kQuery) throw;
  }
  Fail(Fault::kQuery, "unknown time zone '", zone, '\'');
}

Column ToLocalTime(const Column& instants, const std::string& zone) {
  const Type type = Type::Timestamp(instants.type().unit());
  if (zone == "UTC") return Retag(instants, type);
  return Shift(instants, OffsetsAt(instants, 0, zone), 1, type);
}

Column FromLocalTime(const Column& local, const std::string& zone) {
  const Type type = Type::Timestamp(local.type().unit(), zone);
  if (zone == "UTC") return Retag(local, type);
  // The offset of a day later is right unless a change lies between; then the earlier one is found.
  const Column guess = Shift(local, OffsetsAt(local, kSecondsPerDay, zone), -1, type);
  return Shift(local, OffsetsAt(guess, 0, zone), -1, type);
}

std::optional<int64_t> InstantOf(int64_t local, TimeUnit unit, std::string_view zone) {
  try {
    const Column time = Value::Integer(Type::Timestamp(unit), local).Repeat(1);
    return FromLocalTime(time, std::string(zone)).At<int64_t>(0);
  } catch (const Error& error) {
    if (error.fault() != Fault::kQuery) throw;
    return std::nullopt;
  }
}

}  // namespace tammar::internal

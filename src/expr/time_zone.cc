#include "expr/time_zone.h"

#include "expr/arrow_call.h"
#include "expr/calendar.h"
#include "expr/kernel.h"

namespace tammar::internal {
namespace {

// The seconds by which `zone` is ahead of UTC, `shift` seconds after each of `instants`.
Column OffsetsAt(const Column& instants, int64_t shift, const std::string& zone) {
  const int64_t ticks = TicksPerSecond(instants.type().unit());
  const Column seconds =
      MapRows(Type::Timestamp(TimeUnit::kSecond, zone), {&instants, 1}, [=](int64_t instant) {
        // The zone database knows the years -32767 to 32767.
        constexpr int64_t kLimit = int64_t{30'000} * 365 * kSecondsPerDay;
        return std::clamp(FloorDivide(instant, ticks), -kLimit, kLimit) + shift;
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

}  // namespace tammar::internal

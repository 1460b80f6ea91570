#include "expr/calendar.h"
#include "expr/casts/casts.h"
#include "expr/infinity.h"
#include "expr/time_zone.h"

namespace tammar::internal {
namespace {

std::optional<int64_t> IfFits(Int128 value) {
  return static_cast<int64_t>(value) == value ? std::optional<int64_t>(value) : std::nullopt;
}

Column ChangeUnit(const Column& column, const Type& to) {
  const int64_t have = TicksPerSecond(column.type().unit());
  const int64_t want = TicksPerSecond(to.unit());
  if (have == want) return Reinterpret(column, to);
  const Int128 ratio = std::max(have / want, want / have);
  const bool has_infinities = to.is(TypeId::kTimestamp);
  return MapRows(to, {&column, 1}, [=](int64_t ticks) -> std::optional<int64_t> {
    if (has_infinities && !IsFiniteTime(ticks)) return ticks;
    const Int128 scaled = want > have ? ticks * ratio : DivideRounded(ticks, ratio);
    return has_infinities ? IfFiniteTime<int64_t>(scaled) : IfFits(scaled);
  });
}

Column CastSpan(const Column& column, const Type& to) {
  if (column.type().is(TypeId::kInterval)) {
    return MapRows(to, {&column, 1}, [tick = NanosPerTick(to.unit())](Interval span) {
      const Int128 nanos = Int128{span.days} * kNanosPerDay + span.nanos;
      return span.months == 0 ? IfFits(DivideRounded(nanos, tick)) : std::nullopt;
    });
  }
  if (to.is(TypeId::kDuration)) return ChangeUnit(column, to);
  return MapRows(to, {&column, 1}, [tick = NanosPerTick(column.type().unit())](int64_t ticks) {
    const std::optional<int64_t> nanos = IfFits(Int128{ticks} * tick);
    return nanos ? std::optional(Interval{0, 0, *nanos}) : std::nullopt;
  });
}

}  // namespace

Column CastTemporal(const Column& column, const Type& to) {
  const Type& from = column.type();
  if (from.id() >= TypeId::kDuration) return CastSpan(column, to);
  if (from.zone().empty() != to.zone().empty()) {
    if (to.zone().empty()) return CastTemporal(ToLocalTime(column, from.zone()), to);
    return FromLocalTime(CastTemporal(column, Type::Timestamp(to.unit())), to.zone());
  }
  if (from.id() == to.id()) return ChangeUnit(column, to);
  const Args args(&column, 1);
  if (from.is(TypeId::kDate)) {
    const Int128 day = TicksPerSecond(to.unit()) * kSecondsPerDay;
    return MapRows(to, args, [=](int32_t days) -> std::optional<int64_t> {
      if (!IsFiniteTime(days)) return InfiniteTimeLike<int64_t>(days);
      return IfFiniteTime<int64_t>(days * day);
    });
  }
  return WithTicksPerDay(from.unit(), [&](auto day) {
    if (to.is(TypeId::kDate)) {
      return MapRows(to, args, [=](int64_t ticks) -> std::optional<int32_t> {
        if (!IsFiniteTime(ticks)) return InfiniteTimeLike<int32_t>(ticks);
        return IfFiniteTime<int32_t>(FloorDivide(ticks, day));
      });
    }
    const bool is_coarser = to.unit() < from.unit();
    const int64_t factor = is_coarser ? 1 : NanosPerTick(from.unit()) / NanosPerTick(to.unit());
    return MapRows(to, args, [=](int64_t ticks) -> std::optional<int64_t> {
      if (!IsFiniteTime(ticks)) return std::nullopt;
      return is_coarser ? FloorModulo(ticks, day) / 1000 : FloorModulo(ticks, day) * factor;
    });
  });
}

}  // namespace tammar::internal

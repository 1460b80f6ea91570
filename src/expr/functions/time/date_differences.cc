// date_diff counts the boundaries between two times, date_sub the whole units, and age the years,
// months and days.
#include "expr/functions/temporal.h"
#include "expr/functions/time/timeline.h"

namespace tammar::internal {
namespace {

using enum DatePart;

struct CivilTime {
  explicit CivilTime(int64_t micros)
      : date(ToCivil(FloorDivide(micros, kMicrosPerDay))),
        time(FloorModulo(micros, kMicrosPerDay)) {}

  int64_t months() const { return date.year * 12 + date.month - 1; }
  int64_t month_length() const { return DaysInMonth(date.year, date.month); }

  CivilDate date;
  int64_t time;
};

bool HasZone(const Nodes& times) { return !times[0]->type.zone().empty(); }

NodePtr CountEras(const Nodes& times) {
  if (!HasZone(times)) return nullptr;
  return CallNode("-", {CallNode("era", {times[1]}), CallNode("era", {times[0]})});
}

int64_t DateBoundaries(DatePart unit, int64_t from, int64_t to) {
  if (unit == kIsoYear) return IsoYear(to) - IsoYear(from);
  const Interval length = LengthOf(unit);
  if (length.days != 0) return (to - from) / length.days;
  const auto number = [&](int64_t days) {
    const CivilDate date = ToCivil(days);
    if (length.months >= 12) return date.year / (length.months / 12);
    return FloorDivide<int64_t>(date.year * 12 + date.month - 1, length.months);
  };
  return number(to) - number(from);
}

// Microseconds since 1970 or since midnight.
Nodes Ticks(const Nodes& times) {
  if (times[0]->type.is(TypeId::kTime)) return CastAll(times, TypeId::kTime);
  return {InMicros(times[0]), InMicros(times[1])};
}

NodePtr ElapsedUnits(const Nodes& ticks, int64_t unit) {
  const auto count = [=](int64_t from, int64_t to) {
    int64_t elapsed = 0;
    const bool overflows = __builtin_sub_overflow(to, from, &elapsed);
    if (!overflows) return elapsed / unit;
    return Narrow<int64_t>((Int128{to} - from) / unit, "a difference");
  };
  return RowNode(TypeId::kInt64, ticks, count, Effect::kMayFail);
}

NodePtr CountBoundaries(DatePart part, const Nodes& times) {
  if (part == kEra) return CountEras(times);
  const std::optional<DatePart> unit = UnitOf(part);
  if (!unit) return nullptr;
  if (const int64_t micros = LengthOf(*unit).nanos / 1000; micros != 0) {
    if (times[0]->type.is(TypeId::kDate)) {
      // Some dates lie outside the range of timestamps.
      const auto count = [per_day = kMicrosPerDay / micros](int32_t from, int32_t to) {
        return Narrow<int64_t>((Int128{to} - from) * per_day, "a difference");
      };
      return RowNode(TypeId::kInt64, times, count, kMayFail);
    }
    Nodes starts = Ticks(times);
    for (NodePtr& start : starts) {
      const NodePtr clock = start->type.zone().empty() ? start : LocalMicros(start);
      const auto round_down = [=](int64_t ticks, int64_t shown) {
        return Narrow<int64_t>(Int128{ticks} - FloorModulo(shown, micros), "a timestamp");
      };
      start = RowNode(start->type, {start, clock}, round_down, Effect::kMayFail);
    }
    return ElapsedUnits(starts, micros);
  }
  if (times[0]->type.is(TypeId::kTime)) return nullptr;
  const Nodes dates = CastAll(times, TypeId::kDate);
  if (unit == kDay) return CallNode("-", {dates[1], dates[0]});
  return RowNode(TypeId::kInt64, dates,
                 [=](int32_t from, int32_t to) { return DateBoundaries(*unit, from, to); });
}

// Counts whole months. If the last month is too short for the starting day, its last day completes
// the month. DuckDB counts from the earlier time, but with a zone from the first argument.
int64_t WholeMonths(int64_t from, int64_t to, bool has_zone) {
  if (from > to && !has_zone) return -WholeMonths(to, from, has_zone);
  const CivilTime start(from);
  const CivilTime end(to);
  const std::pair due(std::min(start.date.day, end.month_length()), start.time);
  const std::pair shown(end.date.day, end.time);
  return end.months() - start.months() + (from > to ? shown > due : -(shown < due));
}

NodePtr CountWholeUnits(DatePart part, const Nodes& times) {
  if (part == kEra) return CountEras(times);
  const std::optional<DatePart> unit = part == kIsoYear ? kYear : UnitOf(part);
  if (!unit) return nullptr;
  const Interval length = LengthOf(*unit);
  if (length.nanos != 0) return ElapsedUnits(Ticks(times), length.nanos / 1000);
  if (times[0]->type.is(TypeId::kTime)) return nullptr;
  if (length.days != 0 && HasZone(times)) {
    const Nodes ticks = Ticks(times);
    const auto count = [=, timeline = Timeline(ticks[0]->type)](int64_t from, int64_t to) {
      return timeline.WholeDays(from, to) / length.days;
    };
    return RowNode(TypeId::kInt64, ticks, count);
  }
  const Nodes clocks = {LocalMicros(times[0]), LocalMicros(times[1])};
  if (length.days != 0) return ElapsedUnits(clocks, length.days * kMicrosPerDay);
  return RowNode(TypeId::kInt64, clocks, [=, has_zone = HasZone(times)](int64_t from, int64_t to) {
    return WholeMonths(from, to, has_zone) / length.months;
  });
}

// Days are borrowed from the month of the earlier time.
Interval Age(int64_t later, int64_t earlier) {
  const CivilTime end(std::max(later, earlier));
  const CivilTime start(std::min(later, earlier));
  const int64_t days = end.date.day - start.date.day - (end.time < start.time);
  const int sign = later < earlier ? -1 : 1;
  return MakeInterval(sign * (end.months() - start.months() - (days < 0)),
                      sign * (days < 0 ? days + start.month_length() : days),
                      sign * FloorModulo(end.time - start.time, kMicrosPerDay) * 1000);
}

// Casts the last two arguments to one date, time or timestamp type, with nulls for infinities.
// Returns nothing if there is no such type.
Nodes UnifiedTimes(const Nodes& args) {
  const Nodes times(args.end() - 2, args.end());
  std::optional<Type> type = UnifiedType(times);
  if (Converts(*times[0], TypeId::kNull) && Converts(*times[1], TypeId::kNull))
    type = TypeId::kTimestamp;
  if (!type || type->id() < TypeId::kDate || type->id() > TypeId::kTimestamp) return {};
  return {FiniteOrNull(CastNode(times[0], *type)), FiniteOrNull(CastNode(times[1], *type))};
}

}  // namespace

void AddDateDifferences(Registry& registry) {
  const auto add = [&](std::string_view names, NodePtr (*count)(DatePart, const Nodes&)) {
    registry.Add(names, 3, 3, [=](const Nodes& args) {
      const Nodes times = UnifiedTimes(args);
      return times.empty() ? nullptr
                           : WithDatePart(TypeId::kInt64, {args[0], times[0], times[1]}, count);
    });
  };
  add("date_diff datediff", CountBoundaries);
  add("date_sub datesub", CountWholeUnits);
  registry.Add("age", 1, 1, [](const Nodes& args) {
    return CallNode("age", {CallNode("current_date", {}), WithTimeType(args[0])});
  });
  registry.Declare("age", {.at_instant = [](const std::vector<ExprPtr>& args, const ExprPtr& now) {
                     if (args.size() != 1) return Call("age", args);
                     return Call("age", {CastTo(now, TypeId::kDate), args[0]});
                   }});
  registry.Add("age", 2, 2, [](const Nodes& args) {
    const Nodes times = UnifiedTimes(args);
    if (times.empty() || !IsDateOrTimestamp(*times[0])) return NodePtr();
    return RowNode(TypeId::kInterval, {LocalMicros(times[0]), LocalMicros(times[1])},
                   [](int64_t later, int64_t earlier) { return Age(later, earlier); });
  });
}

}  // namespace tammar::internal

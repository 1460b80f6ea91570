// Operators on dates, times, timestamps and intervals.
#include <cmath>

#include "expr/functions/temporal.h"

namespace tammar::internal {
namespace {

NodePtr AddToLocal(const NodePtr& timestamp, const NodePtr& interval) {
  const int64_t tick = NanosPerTick(timestamp->type.unit());
  const int64_t day = kNanosPerDay / tick;
  const auto add = [=](int64_t ticks, Interval span) {
    return Narrow<int64_t>(ShiftTicks(ticks, span, tick, day), "a timestamp");
  };
  return RowNode(timestamp->type, {timestamp, interval}, add, kMayFail);
}

// Months and days follow the zone's clocks, and the rest is elapsed time. As in DuckDB, negative
// time is applied first.
NodePtr AddInZone(const NodePtr& instant, const NodePtr& interval) {
  const Type& type = instant->type;
  const int64_t tick = NanosPerTick(type.unit());
  const auto go_back = [=](int64_t ticks, Interval span) {
    return Narrow<int64_t>(Int128{ticks} + std::min<int64_t>(span.nanos, 0) / tick, "a timestamp");
  };
  const auto go_on = [=](int64_t start, int64_t moved, Interval span) {
    const Int128 from = span.months == 0 && span.days == 0 ? start : moved;
    return Narrow<int64_t>(from + std::max<int64_t>(span.nanos, 0) / tick, "a timestamp");
  };
  const NodePtr start = RowNode(type, {instant, interval}, go_back, kMayFail);
  const NodePtr dates = RowNode(TypeId::kInterval, {interval},
                                [](Interval span) { return Interval{span.months, span.days, 0}; });
  const NodePtr moved = AddToLocal(CastNode(start, Type::Timestamp(type.unit())), dates);
  return RowNode(type, {start, CastNode(moved, type), interval}, go_on, kMayFail);
}

NodePtr AddInterval(const NodePtr& moment, const NodePtr& interval) {
  const TimeUnit unit = WorkingUnit(moment->type);
  if (moment->type.is(TypeId::kTime)) {
    return RowNode(
        moment->type, {moment, interval}, [tick = NanosPerTick(unit)](int64_t time, Interval span) {
          return FloorModulo(time + span.nanos % kNanosPerDay / tick, kNanosPerDay / tick);
        });
  }
  const std::string zone = moment->type.zone();
  return (zone.empty() ? AddToLocal : AddInZone)(CastNode(moment, Type::Timestamp(unit, zone)),
                                                 interval);
}

NodePtr AddDays(const NodePtr& date, const NodePtr& days, int sign) {
  const auto add = [=](int32_t start, int64_t count) {
    return Narrow<int32_t>(start + Int128{count} * sign, "a date");
  };
  return RowNode(TypeId::kDate, {date, CastNode(days, TypeId::kInt64)}, add, kMayFail);
}

bool TakesInterval(const Node& node) {
  return IsDateOrTimestamp(node) || node.type.is(TypeId::kTime);
}
bool IsDayCount(const Node& node) { return node.type.is_integer() || node.type.is(TypeId::kNull); }

NodePtr BindSum(const NodePtr& a, const NodePtr& b) {
  if (a->type.is(TypeId::kDate) && IsDayCount(*b)) return AddDays(a, b, 1);
  if (a->type.is(TypeId::kDate) && b->type.is(TypeId::kTime)) {
    const NodePtr time =
        RowNode(TypeId::kInterval, {b}, [tick = NanosPerTick(b->type.unit())](int64_t ticks) {
          return Interval{0, 0, ticks * tick};
        });
    return AddInterval(a, time);
  }
  if (!TakesInterval(*a) || !Converts(*b, TypeId::kInterval)) return nullptr;
  return AddInterval(a, CastNode(b, TypeId::kInterval));
}

NodePtr BindDifference(const Nodes& args) {
  const NodePtr& a = args[0];
  const NodePtr& b = args[1];
  if (a->type.is(TypeId::kDate) && IsDayCount(*b)) return AddDays(a, b, -1);
  if (TakesInterval(*a) && IsSpan(*b)) return AddInterval(a, CallNode("neg", {b}));
  const std::optional<Type> common = UnifiedType(args);
  if (common && common->is(TypeId::kDate)) {
    return RowNode(TypeId::kInt64, CastAll(args, *common),
                   [](int32_t x, int32_t y) { return int64_t{x} - y; });
  }
  if (!common || !common->is(TypeId::kTimestamp)) return nullptr;
  const auto subtract = [tick = NanosPerTick(common->unit())](int64_t x, int64_t y) {
    const Int128 nanos = (Int128{x} - y) * tick;
    return MakeInterval(0, nanos / kNanosPerDay, nanos % kNanosPerDay);
  };
  const Nodes times = CastAll(args, *common);
  const Nodes clocks = CastAll(times, Type::Timestamp(common->unit()));
  NodePtr shown = RowNode(TypeId::kInterval, clocks, subtract, kMayFail);
  if (common->zone().empty() || common->zone() == "UTC") return shown;
  // Whole days by the zone's clocks, counted from the earlier time; then the time that is left.
  const NodePtr days = RowNode(TypeId::kInterval, {shown},
                               [](Interval span) { return Interval{0, std::abs(span.days), 0}; });
  const NodePtr reached = CastNode(AddInterval(CallNode("least", times), days), *common);
  const auto finish = [tick = NanosPerTick(common->unit())](int64_t x, int64_t y, int64_t from,
                                                            Interval span) {
    const int sign = x < y ? -1 : 1;
    return MakeInterval(0, span.days, (Int128{std::max(x, y)} - from) * tick * sign);
  };
  return RowNode(TypeId::kInterval, {times[0], times[1], reached, shown}, finish, kMayFail);
}

Int128 Whole(double value) {
  if (!(std::abs(value) < 0x1p100)) Fail(Fault::kData, "an interval is out of range");
  return static_cast<Int128>(value);
}

// Fractions of months become days, and fractions of days become time. The result is rounded to
// microseconds, unless `span` has nanoseconds or `in_nanos` asks for them.
Interval Scale(Interval span, double factor, double divisor, bool in_nanos = false) {
  const auto scaled = [&](double part) { return part * factor / divisor; };
  const auto tidy = [](double value) { return std::nearbyint(value * 1e6) / 1e6; };
  const double months = scaled(span.months);
  const double days = scaled(span.days);
  const double spilled_days = tidy((months - std::trunc(months)) * kDaysPerMonth);
  const double seconds =
      tidy((days - std::trunc(days) + spilled_days - std::trunc(spilled_days)) * kSecondsPerDay);
  const double micros = scaled(static_cast<double>(span.nanos) / 1000) +
                        std::fmod(seconds, kSecondsPerDay) * kMicrosPerSecond;
  const bool keeps_nanos = in_nanos || span.nanos % 1000 != 0;
  return MakeInterval(
      Whole(months), Whole(days) + Whole(spilled_days) + Whole(seconds / kSecondsPerDay),
      keeps_nanos ? Whole(std::nearbyint(micros * 1000)) : Whole(std::nearbyint(micros)) * 1000);
}

NodePtr BindScaling(const Nodes& args, bool divides) {
  if (!Converts(*args[0], TypeId::kInterval) || !Converts(*args[1], TypeId::kFloat64))
    return nullptr;
  const auto scale = [=, in_nanos = args[0]->type.unit() == TimeUnit::kNano](Interval span,
                                                                             double by) {
    if (divides && by == 0) Fail(Fault::kData, "division by zero");
    return divides ? Scale(span, 1, by, in_nanos) : Scale(span, by, 1, in_nanos);
  };
  const Nodes operands = {CastNode(args[0], TypeId::kInterval),
                          CastNode(args[1], TypeId::kFloat64)};
  return RowNode(TypeId::kInterval, operands, scale, kMayFail);
}

void AddIntervalOperators(Registry& registry) {
  const Type interval = TypeId::kInterval;
  for (const int sign : {1, -1}) {
    const auto add = [=](Interval a, Interval b) {
      const Int128 by = sign;
      return MakeInterval(a.months + by * b.months, a.days + by * b.days, a.nanos + by * b.nanos);
    };
    registry.AddRows(sign > 0 ? "+" : "-", {interval, interval}, interval, add, kMayFail);
  }
  const auto times = [](Interval span, int64_t count) {
    const Int128 by = count;
    return MakeInterval(by * span.months, by * span.days, by * span.nanos);
  };
  registry.AddRows(
      "neg", {interval}, interval, [=](Interval span) { return times(span, -1); }, kMayFail);
  registry.AddRows("*", {interval, TypeId::kInt64}, interval, times, kMayFail);
  registry.Add("*", 2, 2, [](const Nodes& args) { return BindScaling(args, /*divides=*/false); });
  registry.Add("*", 2, 2, [](const Nodes& args) {
    return args[0]->type.is_numeric() && IsSpan(*args[1]) ? CallNode("*", {args[1], args[0]})
                                                          : nullptr;
  });
  registry.Add("/", 2, 2, [](const Nodes& args) { return BindScaling(args, /*divides=*/true); });
}

void AddIntervalConstructors(Registry& registry) {
  for (const std::string_view unit :
       {"millennia", "centuries", "decades", "years", "quarters", "months", "weeks", "days",
        "hours", "minutes", "seconds", "milliseconds", "microseconds"}) {
    const Interval length = LengthOf(*FindDatePart(unit));
    const auto whole = [=](int64_t count) {
      const Int128 by = count;
      return MakeInterval(by * length.months, by * length.days, by * length.nanos);
    };
    registry.AddRows(Cat("to_", unit), {TypeId::kInt64}, TypeId::kInterval, whole, kMayFail);
    if (unit != "seconds" && unit != "milliseconds") continue;
    registry.AddRows(
        Cat("to_", unit), {TypeId::kFloat64}, TypeId::kInterval,
        [=](double count) { return Scale(length, count, 1); }, kMayFail);
  }
}

}  // namespace

void AddDateArithmetic(Registry& registry) {
  registry.Add("+ date_add", 2, 2, [](const Nodes& args) {
    const NodePtr sum = BindSum(args[0], args[1]);
    return sum ? sum : BindSum(args[1], args[0]);
  });
  registry.Add("-", 2, 2, BindDifference);
  AddIntervalOperators(registry);
  AddIntervalConstructors(registry);
}

}  // namespace tammar::internal

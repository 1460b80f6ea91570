// Operators on dates, times, timestamps and intervals.
#include <cmath>

#include "expr/functions/temporal.h"
#include "expr/functions/time/timeline.h"

namespace tammar::internal {
namespace {

NodePtr AddInterval(const NodePtr& moment, const NodePtr& interval) {
  const TimeUnit unit = WorkingUnit(moment->type);
  if (moment->type.is(TypeId::kTime)) {
    return RowNode(
        moment->type, {moment, interval}, [tick = NanosPerTick(unit)](int64_t time, Interval span) {
          return FloorModulo(time + span.nanos % kNanosPerDay / tick, kNanosPerDay / tick);
        });
  }
  const Type type = Type::Timestamp(unit, moment->type.zone());
  const auto add = [timeline = Timeline(type)](int64_t ticks, Interval span) {
    return IsFiniteTime(ticks) ? CheckedTime<int64_t>(timeline.Add(ticks, span)) : ticks;
  };
  return RowNode(type, {CastNode(moment, type), interval}, add, kMayFail);
}

NodePtr AddDays(const NodePtr& date, const NodePtr& days, int sign) {
  const auto add = [=](int32_t start, int64_t count) {
    return IsFiniteTime(start) ? CheckedTime<int32_t>(start + Int128{count} * sign) : start;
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
  if (TakesInterval(*a) && (IsSpan(*b) || b->type.is(TypeId::kNull))) {
    return AddInterval(a, CallNode("neg", {CastNode(b, TypeId::kInterval)}));
  }
  const std::optional<Type> common = UnifiedType(args);
  if (common && common->is(TypeId::kDate)) {
    return RowNode(TypeId::kInt64, CastAll(args, *common),
                   [](int32_t x, int32_t y) { return int64_t{x} - y; });
  }
  if (!common || !common->is(TypeId::kTimestamp)) return nullptr;
  const auto subtract = [timeline = Timeline(*common)](int64_t x, int64_t y) {
    if (!IsFiniteTime(x) || !IsFiniteTime(y)) Fail(Fault::kData, "cannot subtract infinite times");
    return timeline.Subtract(x, y);
  };
  return RowNode(TypeId::kInterval, CastAll(args, *common), subtract, kMayFail);
}

Int128 Whole(double value) {
  if (!(std::abs(value) < 0x1p100)) Fail(Fault::kData, "an interval is out of range");
  return static_cast<Int128>(value);
}

// Fractions of months become days, and fractions of days become time. The result is rounded to
// microseconds, unless `span` has nanoseconds or `in_nanos` asks for them.
Interval Scale(Interval span, double factor, double divisor, bool in_nanos = false) {
  const auto scaled = [&](double part) { return part * factor / divisor; };
  const auto round_to_millionths = [](double value) { return std::nearbyint(value * 1e6) / 1e6; };
  const double months = scaled(span.months);
  const double days = scaled(span.days);
  const double carried_days = round_to_millionths((months - std::trunc(months)) * kDaysPerMonth);
  const double seconds = round_to_millionths(
      (days - std::trunc(days) + carried_days - std::trunc(carried_days)) * kSecondsPerDay);
  const double micros = scaled(static_cast<double>(span.nanos) / 1000) +
                        std::fmod(seconds, kSecondsPerDay) * kMicrosPerSecond;
  const bool keeps_nanos = in_nanos || span.nanos % 1000 != 0;
  return MakeInterval(
      Whole(months), Whole(days) + Whole(carried_days) + Whole(seconds / kSecondsPerDay),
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

// Carries whole days and months upwards, so that only the months can be negative.
Interval Normalize(Interval span) {
  const int64_t days = span.days + FloorDivide(span.nanos, kNanosPerDay);
  return MakeInterval(span.months + FloorDivide(days, kDaysPerMonth),
                      FloorModulo(days, kDaysPerMonth), FloorModulo(span.nanos, kNanosPerDay));
}

void AddIntervalOperators(Registry& registry) {
  const Type interval = TypeId::kInterval;
  for (const int sign : {1, -1}) {
    const auto add = [=](Interval a, Interval b) {
      const Int128 by = sign;
      return MakeInterval(a.months + by * b.months, a.days + by * b.days, a.nanos + by * b.nanos);
    };
    registry.AddRows(sign > 0 ? "+ add" : "- subtract", {interval, interval}, interval, add,
                     kMayFail);
  }
  const auto times = [](Interval span, int64_t count) {
    const Int128 by = count;
    return MakeInterval(by * span.months, by * span.days, by * span.nanos);
  };
  registry.AddRows(
      "neg", {interval}, interval, [=](Interval span) { return times(span, -1); }, kMayFail);
  registry.AddRows("* multiply", {interval, TypeId::kInt64}, interval, times, kMayFail);
  registry.Add("* multiply", 2, 2,
               [](const Nodes& args) { return BindScaling(args, /*divides=*/false); });
  registry.Add("* multiply", 2, 2, [](const Nodes& args) {
    return args[0]->type.is_numeric() && IsSpan(*args[1]) ? CallNode("*", {args[1], args[0]})
                                                          : nullptr;
  });
  registry.Add("/", 2, 2, [](const Nodes& args) { return BindScaling(args, /*divides=*/true); });
  registry.AddRows(
      "normalized_interval", {interval}, interval, [](Interval span) { return Normalize(span); },
      kMayFail);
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
  registry.Add("+ add date_add", 2, 2, [](const Nodes& args) {
    const NodePtr sum = BindSum(args[0], args[1]);
    return sum ? sum : BindSum(args[1], args[0]);
  });
  registry.Add("- subtract", 2, 2, BindDifference);
  AddIntervalOperators(registry);
  AddIntervalConstructors(registry);
  AddDateSeries(registry);
}

}  // namespace tammar::internal

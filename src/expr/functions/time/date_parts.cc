// year(x), date_part('year', x) and their like.
#include "expr/functions/temporal.h"
#include "expr/specialize.h"

namespace tammar::internal {
namespace {

using enum DatePart;

// The century or the millennium. There is no number 0.
int64_t Ordinal(int64_t year, int64_t span) {
  return year > 0 ? (year - 1) / span + 1 : year / span - 1;
}

int64_t PartOfDate(DatePart part, int64_t days) {
  switch (part) {
    case kMillennium:
      return Ordinal(ToCivil(days).year, 1000);
    case kCentury:
      return Ordinal(ToCivil(days).year, 100);
    case kDecade:
      return ToCivil(days).year / 10;
    case kYear:
      return ToCivil(days).year;
    case kQuarter:
      return (ToCivil(days).month + 2) / 3;
    case kMonth:
      return ToCivil(days).month;
    case kWeek:
      return IsoWeek(days);
    case kDay:
      return ToCivil(days).day;
    case kDayOfWeek:
      return (DaysSinceMonday(days) + 1) % 7;
    case kIsoDayOfWeek:
      return DaysSinceMonday(days) + 1;
    case kDayOfYear:
      return DayOfYear(days);
    case kIsoYear:
      return IsoYear(days);
    case kYearWeek:
      return IsoYear(days) * 100 + (IsoYear(days) > 0 ? IsoWeek(days) : -IsoWeek(days));
    case kEra:
      return ToCivil(days).year > 0 ? 1 : 0;
    default:
      return 0;
  }
}

// The year, the month or the day.
template <DatePart kPart>
Column CivilPart(Args args) {
  // Dates within a million years of ours take the vector loop.
  constexpr uint32_t kCycles = 3000;
  constexpr uint32_t kShift = kDaysBeforeEpoch + kCycles * kDaysPerCycle;
  const Column flat(args[0].Flat());
  auto out = MakeResult(TypeId::kInt64, {&flat, 1});
  const uint32_t reach = Vectorized([days = flat.vector()->values<uint32_t>(),
                                     values = out->mutable_values<int64_t>(), size = flat.size()] {
    int64_t* __restrict results = values;
    uint32_t bits = 0;
    for (size_t i = 0; i < size; ++i) {
      const auto [year, month, day] = YearMonthDay(days[i] + kShift);
      results[i] = static_cast<int32_t>(kPart == kYear ? year - 400 * kCycles
                                                       : (kPart == kMonth ? month : day));
      bits |= days[i] + kShift;
    }
    return bits;
  });
  if (reach < 1 << 30) return Column(std::move(out));
  return MapRows(TypeId::kInt64, args, [](int32_t days) { return PartOfDate(kPart, days); });
}

bool IsPartOfTime(DatePart part) { return part >= kHour && part <= kNanosecond; }

// Seconds and smaller parts count from the start of the minute.
int64_t PartOfTime(DatePart part, int64_t nanos) {
  constexpr int64_t kMinuteNanos = 60 * kNanosPerSecond;
  if (part == kHour) return nanos / (60 * kMinuteNanos);
  if (part == kMinute) return nanos / kMinuteNanos % 60;
  return nanos % kMinuteNanos / LengthOf(part).nanos;
}

int64_t PartOfInterval(DatePart part, Interval span) {
  if (part == kDay) return span.days;
  if (part == kMonth) return span.months % 12;
  if (part == kQuarter) return span.months % 12 / 3 + 1;
  return part <= kYear ? span.months / LengthOf(part).months : PartOfTime(part, span.nanos);
}

NodePtr BindEpoch(const NodePtr& value) {
  const Type real = TypeId::kFloat64;
  if (IsSpan(*value)) {
    return RowNode(real, {CastNode(value, TypeId::kInterval)}, [](Interval span) {
      const int32_t years = span.months / 12;
      const double days = years * 365.25 + span.months % 12 * kDaysPerMonth + span.days;
      return days * kSecondsPerDay + static_cast<double>(span.nanos) / kNanosPerSecond;
    });
  }
  if (value->type.is(TypeId::kDate)) {
    return RowNode(real, {value}, [](int32_t days) { return 1.0 * days * kSecondsPerDay; });
  }
  if (!value->type.is(TypeId::kTimestamp) && !value->type.is(TypeId::kTime)) return nullptr;
  const auto second = static_cast<double>(TicksPerSecond(value->type.unit()));
  return RowNode(real, {value}, [=](int64_t ticks) { return static_cast<double>(ticks) / second; });
}

// The whole units since 1970, or in a span.
NodePtr BindTicks(TimeUnit unit, const NodePtr& value) {
  // DuckDB rounds only its usual timestamps.
  const bool rounds = value->type.is(TypeId::kTimestamp) && value->type.unit() == TimeUnit::kMicro;
  const auto count = [=, tick = NanosPerTick(unit)](Int128 nanos) {
    return Narrow<int64_t>(rounds ? DivideRounded(nanos, tick) : nanos / tick,
                           "a count of time units");
  };
  if (IsSpan(*value)) {
    const auto of_span = [=](Interval span) {
      return count((Int128{span.months} * kDaysPerMonth + span.days) * kNanosPerDay + span.nanos);
    };
    return RowNode(TypeId::kInt64, {CastNode(value, TypeId::kInterval)}, of_span, Effect::kMayFail);
  }
  if (!IsDateOrTimestamp(*value) && !value->type.is(TypeId::kTime)) return nullptr;
  const NodePtr ticks = value->type.is(TypeId::kDate) ? InMicros(value) : value;
  const Int128 tick = NanosPerTick(ticks->type.unit());
  return RowNode(
      TypeId::kInt64, {ticks}, [=](int64_t time) { return count(time * tick); }, Effect::kMayFail);
}

NodePtr BindPart(DatePart part, const NodePtr& argument) {
  const Type result = TypeId::kInt64;
  const NodePtr value = WithTimeType(argument);
  if (part == kEpoch) return BindEpoch(value);
  if (IsSpan(*value)) {
    if (part > kNanosecond || part == kWeek) return nullptr;
    return RowNode(result, {CastNode(value, TypeId::kInterval)},
                   [=](Interval span) { return PartOfInterval(part, span); });
  }
  const bool is_timestamp = value->type.is(TypeId::kTimestamp);
  if (IsPartOfTime(part) && (is_timestamp || value->type.is(TypeId::kTime))) {
    const Type time = Type::Time(value->type.unit());
    return RowNode(result, {CastNode(value, time)},
                   [=, tick = NanosPerTick(time.unit())](int64_t ticks) {
                     return PartOfTime(part, ticks * tick);
                   });
  }
  if (!IsDateOrTimestamp(*value)) return nullptr;
  const NodePtr date = CastNode(value, TypeId::kDate);
  if (part == kYear) return KernelNode(result, {date}, CivilPart<kYear>);
  if (part == kMonth) return KernelNode(result, {date}, CivilPart<kMonth>);
  if (part == kDay) return KernelNode(result, {date}, CivilPart<kDay>);
  return RowNode(result, {date}, [=](int32_t days) { return PartOfDate(part, days); });
}

}  // namespace

NodePtr InMicros(const NodePtr& node) {
  const Type type = Type::Timestamp(TimeUnit::kMicro, node->type.zone());
  if (node->type.unit() != TimeUnit::kNano) return CastNode(node, type);
  return RowNode(type, {node}, [](int64_t nanos) { return FloorDivide(nanos, 1000); });
}

NodePtr WithDatePart(const Type& type, const Nodes& args,
                     std::function<NodePtr(DatePart, const Nodes&)> bind) {
  if (!Converts(*args[0], TypeId::kString)) return nullptr;
  return Specialize(type, args, 0, [bind = std::move(bind)](const Nodes& fixed) {
    const std::string name = fixed[0]->value().text();
    const std::optional<DatePart> part = FindDatePart(name);
    if (!part) Fail(Fault::kQuery, "unknown date part '", name, '\'');
    return bind(*part, Nodes(fixed.begin() + 1, fixed.end()));
  });
}

void AddDateParts(Registry& registry) {
  for (const char* name :
       {"millennium", "century",     "decade",      "year",       "quarter",   "month",
        "week",       "weekofyear",  "day",         "dayofmonth", "hour",      "minute",
        "second",     "millisecond", "microsecond", "nanosecond", "dayofweek", "weekday",
        "isodow",     "dayofyear",   "isoyear",     "yearweek",   "era",       "epoch"}) {
    registry.Add(name, 1, 1, [part = *FindDatePart(name)](const Nodes& args) {
      return BindPart(part, args[0]);
    });
  }
  registry.Add("date_part datepart", 2, 2, [](const Nodes& args) {
    return WithDatePart(TypeId::kFloat64, args,
                        [](DatePart part, const Nodes& rest) { return BindPart(part, rest[0]); });
  });
  for (const auto& [name, unit] : {std::pair{"epoch_ms", TimeUnit::kMilli},
                                   {"epoch_us", TimeUnit::kMicro},
                                   {"epoch_ns", TimeUnit::kNano}}) {
    registry.Add(name, 1, 1, [unit = unit](const Nodes& args) {
      return BindTicks(unit, WithTimeType(args[0]));
    });
  }
  registry.Add("julian", 1, 1, [](const Nodes& args) {
    const NodePtr value = WithTimeType(args[0]);
    if (!IsDateOrTimestamp(*value)) return NodePtr();
    return RowNode(TypeId::kFloat64, {LocalMicros(value)}, [](int64_t micros) {
      constexpr int64_t kDayOfEpoch = 2'440'588;
      return static_cast<double>(FloorModulo(micros, kMicrosPerDay)) / kMicrosPerDay +
             static_cast<double>(FloorDivide(micros, kMicrosPerDay) + kDayOfEpoch);
    });
  });
}

}  // namespace tammar::internal

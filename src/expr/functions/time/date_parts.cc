// year(x), date_part('year', x) and their like.
#include "expr/functions/temporal.h"
#include "expr/nested.h"
#include "expr/scanner.h"
#include "expr/specialize.h"
#include "expr/time_zone.h"

namespace tammar::internal {
namespace {

using enum DatePart;

// Returns the number of the century or the millennium. There is no number 0.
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

// Extracts the year, the month or the day from dates.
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
  return MapRows(TypeId::kInt64, args, [](int32_t days) {
    return IsFiniteTime(days) ? std::optional(PartOfDate(kPart, days)) : std::nullopt;
  });
}

// With a zone, DuckDB counts the years before 1 as historians do: 1 BC is the year 1 of its era.
NodePtr YearOfEra(const NodePtr& date, DatePart part) {
  const NodePtr year = KernelNode(TypeId::kInt64, {date}, CivilPart<kYear>);
  return RowNode(TypeId::kInt64, {year}, [is_decade = part == kDecade](int64_t number) {
    const int64_t in_era = number > 0 ? number : 1 - number;
    return is_decade ? in_era / 10 : in_era;
  });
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
    return RowNode(real, {FiniteOrNull(value)},
                   [](int32_t days) { return 1.0 * days * kSecondsPerDay; });
  }
  if (!value->type.is(TypeId::kTimestamp) && !value->type.is(TypeId::kTime)) return nullptr;
  const auto second = static_cast<double>(TicksPerSecond(value->type.unit()));
  return RowNode(real, {FiniteOrNull(value)},
                 [=](int64_t ticks) { return static_cast<double>(ticks) / second; });
}

// Gives the whole units since 1970, or in an interval.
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
  const NodePtr finite = FiniteOrNull(value);
  if (value->type.is(TypeId::kDate)) {
    const auto of_date = [=](int32_t days) { return count(Int128{days} * kNanosPerDay); };
    return RowNode(TypeId::kInt64, {finite}, of_date, kMayFail);
  }
  if (value->type.unit() == unit) return ReinterpretNode(finite, TypeId::kInt64);
  const Int128 tick = NanosPerTick(value->type.unit());
  return RowNode(
      TypeId::kInt64, {finite}, [=](int64_t time) { return count(time * tick); }, kMayFail);
}

NodePtr BindJulianDay(const NodePtr& value) {
  constexpr int64_t kDayOfEpoch = 2'440'588;
  if (!IsDateOrTimestamp(*value)) return nullptr;
  const NodePtr finite = FiniteOrNull(value);
  if (value->type.is(TypeId::kDate)) {
    return RowNode(TypeId::kFloat64, {finite},
                   [](int32_t days) { return static_cast<double>(days + kDayOfEpoch); });
  }
  return RowNode(TypeId::kFloat64, {LocalMicros(finite)}, [](int64_t micros) {
    return static_cast<double>(FloorModulo(micros, kMicrosPerDay)) / kMicrosPerDay +
           static_cast<double>(FloorDivide(micros, kMicrosPerDay) + kDayOfEpoch);
  });
}

// The offset from UTC, or its hours or its minutes. It is 0 without a zone.
NodePtr BindOffset(DatePart part, const NodePtr& value) {
  if (value->type.is(TypeId::kDate)) {
    const auto refuse = [](int32_t) -> int64_t { Fail(Fault::kData, "a date has no time zone"); };
    return RowNode(TypeId::kInt64, {FiniteOrNull(value)}, refuse, kMayFail);
  }
  if (!value->type.is(TypeId::kTimestamp) && !value->type.is(TypeId::kTime)) return nullptr;
  const TimeZone zone = TimeZone::Of(value->type);
  const int64_t second = TicksPerSecond(value->type.unit());
  return RowNode(TypeId::kInt64, {FiniteOrNull(value)}, [=](int64_t ticks) {
    const int64_t offset = zone.OffsetAt(FloorDivide(ticks, second));
    if (part == kTimezone) return offset;
    return part == kTimezoneHour ? offset / 3600 : offset / 60 % 60;
  });
}

NodePtr BindPart(DatePart part, const NodePtr& argument) {
  const Type result = TypeId::kInt64;
  const NodePtr value = WithTimeType(argument);
  if (part == kEpoch) return BindEpoch(value);
  if (part == kJulianDay) return BindJulianDay(value);
  if (part >= kTimezone) return BindOffset(part, value);
  if (IsSpan(*value)) {
    if (part > kNanosecond || part == kWeek) return nullptr;
    return RowNode(result, {CastNode(value, TypeId::kInterval)},
                   [=](Interval span) { return PartOfInterval(part, span); });
  }
  const bool is_timestamp = value->type.is(TypeId::kTimestamp);
  if (IsPartOfTime(part) && (is_timestamp || value->type.is(TypeId::kTime))) {
    const Type time = Type::Time(value->type.unit());
    // An infinity has no time of day.
    return RowNode(result, {CastNode(value, time, CastMode::kTry)},
                   [=, tick = NanosPerTick(time.unit())](int64_t ticks) {
                     return PartOfTime(part, ticks * tick);
                   });
  }
  if (!IsDateOrTimestamp(*value)) return nullptr;
  const NodePtr date = CastNode(value, TypeId::kDate);
  if (!value->type.zone().empty() && (part == kYear || part == kDecade)) {
    return YearOfEra(date, part);
  }
  if (part == kYear) return KernelNode(result, {date}, CivilPart<kYear>);
  if (part == kMonth) return KernelNode(result, {date}, CivilPart<kMonth>);
  if (part == kDay) return KernelNode(result, {date}, CivilPart<kDay>);
  return RowNode(result, {FiniteOrNull(date)},
                 [=](int32_t days) { return PartOfDate(part, days); });
}

DatePart NamedPart(const std::string& name) {
  const std::optional<DatePart> part = FindDatePart(name);
  if (!part) Fail(Fault::kQuery, "unknown date part '", name, '\'');
  return *part;
}

// A struct with a field for each name in a list.
NodePtr BindPartList(const Nodes& args) {
  if (args[0]->type != ListType(TypeId::kString)) return nullptr;
  const NodePtr value = WithTimeType(args[1]);
  std::vector<Field> fields;
  Nodes operands = {value};
  for (const std::string& name : ConstantTexts(args[0], "the name of a date part")) {
    const auto has_same_name = [&](const Field& field) {
      return EqualsIgnoringCase(field.name, name);
    };
    if (std::ranges::any_of(fields, has_same_name)) {
      Fail(Fault::kQuery, "the date part '", name, "' is asked for twice");
    }
    const DatePart part = NamedPart(name);
    const bool needs_time = part >= kTimezone && value->type.is(TypeId::kDate);
    operands.push_back(BindPart(part, needs_time ? InMicros(value) : value));
    if (!operands.back()) Fail(Fault::kQuery, "a ", value->type, " has no part '", name, '\'');
    fields.push_back({name, operands.back()->type});
  }
  if (fields.empty()) Fail(Fault::kQuery, "the list of date parts is empty");
  const Type type = StructType(fields);
  return KernelNode(type, operands, [=](Args columns) {
    return JoinStruct(type, columns.subspan(1), columns.first(1));
  });
}

template <class T>
Column WithoutInfinities(Args args) {
  Column flat(args[0].Flat());
  const bool are_finite = Vectorized([times = flat.vector()->values<T>(), size = flat.size()] {
    T infinities = 0;
    for (size_t i = 0; i < size; ++i) infinities |= IsFiniteTime(times[i]) ? 0 : 1;
    return infinities == 0;
  });
  if (are_finite) return flat;
  return MapRows(flat.type(), args,
                 [](T time) { return IsFiniteTime(time) ? std::optional(time) : std::nullopt; });
}

NodePtr BindFiniteness(const NodePtr& value, bool wanted) {
  if (value->type.is(TypeId::kDate)) {
    return RowNode(TypeId::kBool, {value},
                   [=](int32_t days) { return IsFiniteTime(days) == wanted; });
  }
  if (!value->type.is(TypeId::kTimestamp)) return nullptr;
  return RowNode(TypeId::kBool, {value},
                 [=](int64_t ticks) { return IsFiniteTime(ticks) == wanted; });
}

}  // namespace

NodePtr InMicros(const NodePtr& node) {
  const Type type = Type::Timestamp(TimeUnit::kMicro, node->type.zone());
  if (node->type.unit() != TimeUnit::kNano) return CastNode(node, type);
  return RowNode(type, {node}, [](int64_t nanos) {
    return IsFiniteTime(nanos) ? FloorDivide(nanos, 1000) : nanos;
  });
}

NodePtr FiniteOrNull(const NodePtr& node) {
  if (!IsDateOrTimestamp(*node)) return node;
  const bool is_date = node->type.is(TypeId::kDate);
  return KernelNode(node->type, {node},
                    is_date ? WithoutInfinities<int32_t> : WithoutInfinities<int64_t>);
}

NodePtr WithDatePart(const Type& type, const Nodes& args,
                     std::function<NodePtr(DatePart, const Nodes&)> bind) {
  if (!Converts(*args[0], TypeId::kString)) return nullptr;
  Nodes named = args;
  named[0] = CastNode(args[0], TypeId::kString);
  return Specialize(type, named, 0, [bind = std::move(bind)](const Nodes& fixed) {
    return bind(NamedPart(fixed[0]->value().text()), Nodes(fixed.begin() + 1, fixed.end()));
  });
}

void AddDateParts(Registry& registry) {
  for (const char* name :
       {"millennium", "century",     "decade",        "year",           "quarter",   "month",
        "week",       "weekofyear",  "day",           "dayofmonth",     "hour",      "minute",
        "second",     "millisecond", "microsecond",   "nanosecond",     "dayofweek", "weekday",
        "isodow",     "dayofyear",   "isoyear",       "yearweek",       "era",       "epoch",
        "julian",     "timezone",    "timezone_hour", "timezone_minute"}) {
    registry.Add(name, 1, 1, [part = *FindDatePart(name)](const Nodes& args) {
      return BindPart(part, args[0]);
    });
  }
  registry.Add("date_part datepart", 2, 2, BindPartList);
  registry.Add("date_part datepart", 2, 2, [](const Nodes& args) {
    return WithDatePart(TypeId::kFloat64, args,
                        [](DatePart part, const Nodes& rest) { return BindPart(part, rest[0]); });
  });
  for (const auto& [name, unit] : {std::pair{"epoch_ms", TimeUnit::kMilli},
                                   {"epoch_us", TimeUnit::kMicro},
                                   {"epoch_ns", TimeUnit::kNano}}) {
    registry.Add(name, 1, 1, [unit = unit](const Nodes& args) {
      // epoch_ms(NULL) is the form that makes a timestamp.
      if (unit == TimeUnit::kMilli && args[0]->type.is(TypeId::kNull)) return NodePtr();
      return BindTicks(unit, WithTimeType(args[0]));
    });
  }
  registry.Add("isfinite", 1, 1, [](const Nodes& args) { return BindFiniteness(args[0], true); });
  registry.Add("isinf", 1, 1, [](const Nodes& args) { return BindFiniteness(args[0], false); });
}

}  // namespace tammar::internal

// date_trunc, time_bucket and last_day.
#include "expr/functions/temporal.h"
#include "expr/specialize.h"

namespace tammar::internal {
namespace {

using enum DatePart;

int64_t ToMicros(Int128 days) { return CheckedTime<int64_t>(days * kMicrosPerDay); }

// With a zone, DuckDB rounds the year within its era, so the year 0 counts as 1 BC.
int64_t FirstYear(int64_t year, int64_t years, bool has_zone) {
  if (!has_zone || year > 0) return year - year % years;
  return 1 - (1 - year) / years * years;
}

// `months` is the length of the unit.
int64_t FirstDay(DatePart unit, int64_t months, int64_t days, bool has_zone) {
  if (unit == kWeek) return days - DaysSinceMonday(days);
  if (unit == kIsoYear) return days - DaysSinceMonday(days) - 7 * (IsoWeek(days) - 1);
  if (months == 0) return days;
  const CivilDate date = ToCivil(days);
  if (months == 1) return days - date.day + 1;
  if (months < 12) return ToDays({date.year, (date.month - 1) / months * months + 1, 1});
  return ToDays({FirstYear(date.year, months / 12, has_zone), 1, 1});
}

NodePtr TruncateSpan(DatePart part, const NodePtr& span) {
  const std::optional<DatePart> name = part == kNanosecond ? part : UnitOf(part);
  if (!name) return nullptr;
  const Interval unit = LengthOf(name == kIsoYear ? kYear : *name);
  return RowNode(TypeId::kInterval, {CastNode(span, TypeId::kInterval)}, [=](Interval x) {
    if (unit.months != 0) return Interval{x.months - x.months % unit.months, 0, 0};
    if (unit.days != 0) return Interval{x.months, x.days - x.days % unit.days, 0};
    return Interval{x.months, x.days, x.nanos - x.nanos % unit.nanos};
  });
}

NodePtr Truncate(DatePart part, const Nodes& args) {
  if (IsSpan(*args[0])) return TruncateSpan(part, args[0]);
  const bool has_zone = !args[0]->type.zone().empty();
  const std::optional<DatePart> unit = part == kEra && has_zone ? part : UnitOf(part);
  if (!unit) return nullptr;
  const NodePtr instant = InMicros(args[0]);
  const NodePtr local = LocalMicros(instant);
  if (const int64_t length = LengthOf(*unit).nanos / 1000; length != 0) {
    // Keeps the offset, so that an hour which the clocks repeat stays two hours.
    const auto start = [=](int64_t micros, int64_t clock) {
      if (!IsFiniteTime(micros)) return micros;
      return CheckedTime<int64_t>(Int128{micros} - FloorModulo(clock, length));
    };
    return RowNode(instant->type, {instant, local}, start, kMayFail);
  }
  const int64_t months = unit == kEra ? INT32_MAX : LengthOf(*unit).months;
  const auto start = [=](int64_t micros) {
    if (!IsFiniteTime(micros)) return micros;
    return ToMicros(FirstDay(*unit, months, FloorDivide(micros, kMicrosPerDay), has_zone));
  };
  return CastNode(RowNode(local->type, {local}, start, kMayFail), instant->type);
}

NodePtr BindTruncation(const Nodes& args) {
  const NodePtr value = WithTimeType(args[1]);
  if (!IsSpan(*value) && !IsDateOrTimestamp(*value)) return nullptr;
  const Type type = IsSpan(*value) ? TypeId::kInterval : InMicros(value)->type;
  return WithDatePart(type, {args[0], value}, Truncate);
}

int64_t MonthNumber(int64_t micros) {
  const CivilDate date = ToCivil(FloorDivide(micros, kMicrosPerDay));
  return date.year * 12 + date.month - 1;
}

int64_t BucketStart(Interval width, int64_t micros, int64_t origin) {
  const Int128 length = Int128{width.days} * kMicrosPerDay + width.nanos / 1000;
  const bool is_in_months = width.months > 0 && width.days == 0 && width.nanos == 0;
  if (!is_in_months && (width.months != 0 || length <= 0)) {
    Fail(Fault::kData,
         "the width of a bucket must be positive, and either months or days and time");
  }
  if (!IsFiniteTime(micros)) return micros;
  if (is_in_months) {
    const int64_t month = MonthNumber(micros);
    const int64_t first = month - FloorModulo<int64_t>(month - MonthNumber(origin), width.months);
    return ToMicros(ToDays({FloorDivide(first, 12), FloorModulo(first, 12) + 1, 1}));
  }
  return CheckedTime<int64_t>(micros - FloorModulo(Int128{micros} - origin, length));
}

// DuckDB's default origin is Monday, 3 January 2000, so that weeks start on Mondays and years in
// January.
NodePtr DefaultOrigin() {
  return ConstantNode(Value::Integer(TypeId::kTimestamp, ToMicros(ToDays({2000, 1, 3}))));
}

// Works on the ticks, whatever the zone.
NodePtr BucketNode(const NodePtr& width, const NodePtr& moment, const NodePtr& origin) {
  const auto start = [](Interval by, int64_t micros, int64_t from) {
    return BucketStart(by, micros, from);
  };
  const NodePtr micros = InMicros(moment);
  return RowNode(micros->type, {width, micros, FiniteOrNull(InMicros(origin))}, start, kMayFail);
}

// Days and months follow the clocks of the zone. Shorter buckets are elapsed time.
NodePtr BucketInZone(const Nodes& args) {
  const Type zoned = Type::Timestamp(TimeUnit::kMicro, args[2]->value().text());
  const NodePtr instant = InMicros(args[1]);
  const NodePtr local = LocalMicros(CastNode(instant, zoned));
  const NodePtr has_time =
      RowNode(TypeId::kBool, {args[0]}, [](Interval width) { return width.nanos != 0; });
  const NodePtr by_clock = CastNode(BucketNode(args[0], local, DefaultOrigin()), zoned);
  return ControlNode(Node::Kind::kCase, instant->type,
                     {has_time, BucketNode(args[0], instant, CastNode(DefaultOrigin(), zoned)),
                      CastNode(by_clock, instant->type)});
}

NodePtr BindBucket(const Nodes& args) {
  const NodePtr value = WithTimeType(args[1]);
  if (!Converts(*args[0], TypeId::kInterval) || !IsDateOrTimestamp(*value)) return nullptr;
  const NodePtr width = CastNode(args[0], TypeId::kInterval);
  const NodePtr third = args.size() > 2 ? args[2] : nullptr;
  Type type = value->type.is(TypeId::kDate) ? value->type : InMicros(value)->type;
  if (!third) return CastNode(BucketNode(width, value, DefaultOrigin()), type);
  if (IsSpan(*third)) {
    const NodePtr start = BucketNode(width, CallNode("-", {value, third}), DefaultOrigin());
    return CastNode(CallNode("+", {start, third}), type);
  }
  if (third->type.is(TypeId::kString) && !type.zone().empty()) {
    return Specialize(type, {width, value, third}, 2, BucketInZone);
  }
  const std::optional<Type> common = UnifiedType({value, third});
  if (!common) return nullptr;
  const NodePtr start = BucketNode(width, CastNode(value, *common), CastNode(third, *common));
  return common->is(TypeId::kDate) ? CastNode(start, *common) : start;
}

// A time counts as one on 1 January 1970.
NodePtr BindTimeBucket(const Nodes& args) {
  if (!args[1]->type.is(TypeId::kTime)) return nullptr;
  Nodes moments = {args[0]};
  for (const NodePtr& arg : std::span(args).subspan(1)) {
    if (!IsSpan(*arg) && !Converts(*arg, TypeId::kTime)) return nullptr;
    moments.push_back(
        IsSpan(*arg) ? arg : ReinterpretNode(CastNode(arg, TypeId::kTime), TypeId::kTimestamp));
  }
  const NodePtr start = BindBucket(moments);
  return start ? CastNode(start, TypeId::kTime) : nullptr;
}

NodePtr BindLastDay(const Nodes& args) {
  const NodePtr value = WithTimeType(args[0]);
  if (!IsDateOrTimestamp(*value)) return nullptr;
  const auto last = [](int32_t days) {
    const CivilDate date = ToCivil(days);
    return CheckedTime<int32_t>(days - date.day + DaysInMonth(date.year, date.month));
  };
  return RowNode(TypeId::kDate, {FiniteOrNull(CastNode(value, TypeId::kDate))}, last, kMayFail);
}

}  // namespace

void AddDateRounding(Registry& registry) {
  registry.Add("date_trunc datetrunc", 2, 2, BindTruncation);
  registry.Add("time_bucket", 2, 3, BindBucket);
  registry.Add("time_bucket", 2, 3, BindTimeBucket);
  registry.Add("last_day", 1, 1, BindLastDay);
  registry.Add("days_in_month", 1, 1, [](const Nodes& args) {
    const NodePtr last = BindLastDay(args);
    return last ? CallNode("day", {last}) : nullptr;
  });
}

}  // namespace tammar::internal

// Dates and times from numbers, from the clock, and from other zones.
#include <cmath>

#include "expr/clock.h"
#include "expr/functions/plain.h"
#include "expr/functions/temporal.h"
#include "expr/nested.h"
#include "expr/specialize.h"
#include "expr/time_zone.h"

namespace tammar::internal {
namespace {

Type Instant(TimeUnit unit = TimeUnit::kMicro) { return Type::Timestamp(unit, "UTC"); }

int32_t MakeDate(int64_t year, int64_t month, int64_t day) {
  const std::optional<int32_t> days = CheckedDays({year, month, day});
  if (!days) Fail(Fault::kData, "there is no date ", year, '-', month, '-', day);
  return *days;
}

int64_t MakeTime(int64_t hour, int64_t minute, double second) {
  const bool is_end_of_day = hour == 24 && minute == 0 && second == 0;
  if (!is_end_of_day &&
      !(hour >= 0 && hour < 24 && minute >= 0 && minute < 60 && second >= 0 && second < 60.5)) {
    Fail(Fault::kData, "there is no time ", hour, ':', minute, ':',
         Cast(Value::Double(second), TypeId::kString).text());
  }
  return (hour * 60 + minute) * 60 * kMicrosPerSecond + std::llround(second * kMicrosPerSecond);
}

NodePtr FromParts(const Nodes& args) {
  return CallNode("+", {CallNode("make_date", {args[0], args[1], args[2]}),
                        CallNode("make_time", {args[3], args[4], args[5]})});
}

NodePtr FromStruct(const Nodes& args) {
  const Type number = TypeId::kInt64;
  const std::optional<std::vector<Field>> given = StructFields(args[0]->type);
  if (!given || given->size() != 3) return nullptr;
  const Type type = StructType({{"year", number}, {"month", number}, {"day", number}});
  if (std::ranges::count(MatchFields(args[0]->type, type), std::optional<size_t>()) > 0)
    return nullptr;
  const NodePtr whole = CastNode(args[0], type);
  Nodes parts;
  for (size_t i = 0; i < given->size(); ++i) {
    parts.push_back(
        KernelNode(number, {whole}, [=](Args rows) { return StructField(rows[0], i); }));
  }
  return CallNode("make_date", parts);
}

// In make_timestamptz, a part that is too large carries over, and the year -1 is 1 BC.
int64_t FromLooseParts(int64_t year, int64_t month, int64_t day, int64_t hour, int64_t minute,
                       int64_t micros) {
  const auto months = Narrow<int32_t>((Int128{year} + (year < 0)) * 12 + month - 1, "a timestamp");
  const Int128 days =
      Int128{ToDays({FloorDivide(months, 12), FloorModulo(months, 12) + 1, 1})} + day - 1;
  return CheckedTime<int64_t>(((days * 24 + hour) * 60 + minute) * 60 * kMicrosPerSecond + micros);
}

int64_t FromSeconds(double seconds) {
  const double micros = std::nearbyint(seconds * kMicrosPerSecond);
  if (!(std::abs(micros) < 0x1p63)) Fail(Fault::kData, "a timestamp is out of range");
  return static_cast<int64_t>(micros);
}

// Binds timezone(), which converts an instant to local time in the zone, and a local time to an
// instant.
NodePtr BindZone(const Nodes& args) {
  const NodePtr value = WithTimeType(args[1]);
  if (!Converts(*args[0], TypeId::kString) || !IsDateOrTimestamp(*value)) return nullptr;
  const TimeUnit unit = WorkingUnit(value->type);
  const Type type = value->type.zone().empty() ? Instant(unit) : Type::Timestamp(unit);
  return Specialize(type, {CastNode(args[0], TypeId::kString), value}, 0, [=](const Nodes& fixed) {
    const std::string zone = TimeZone::Named(fixed[0]->value().text()).name();
    return CastNode(CastNode(fixed[1], Type::Timestamp(unit, zone)), type);
  });
}

// Five whole numbers and the seconds, then perhaps a zone.
NodePtr InstantFromParts(const Nodes& args) {
  Nodes parts(args.begin(), args.begin() + 5);
  parts.push_back(
      KernelNode(TypeId::kInt64, {args[5]}, PlainKernel(TypeId::kInt64, FromSeconds), kMayFail));
  const NodePtr local = KernelNode(TypeId::kTimestamp, parts,
                                   PlainKernel(TypeId::kTimestamp, FromLooseParts), kMayFail);
  return BindZone({args.size() > 6 ? args[6] : ConstantNode(Value::String("UTC")), local});
}

// Registers a function that gives the current time as a `kType`, or as an instant if that is the
// null type.
template <TypeId kType>
void AddClockReading(Registry& registry, Text names) {
  registry.Add(names, 0, 0, [](const Nodes&) {
    const NodePtr now = ConstantNode(ReadClock());
    return kType == TypeId::kNull ? now : CastNode(now, kType);
  });
  registry.Declare(names, {.at_instant = [](const std::vector<ExprPtr>&, const ExprPtr& now) {
                     return kType == TypeId::kNull ? now : CastTo(now, kType);
                   }});
}

}  // namespace

void AddDateMaking(Registry& registry) {
  const Type count = TypeId::kInt64;
  const Type real = TypeId::kFloat64;
  registry.AddKernel("make_date", {count, count, count}, TypeId::kDate,
                     PlainKernel(TypeId::kDate, MakeDate), kMayFail);
  registry.AddKernel("make_time", {count, count, real}, TypeId::kTime,
                     PlainKernel(TypeId::kTime, MakeTime), kMayFail);
  registry.AddKernel("to_timestamp", {real}, Instant(), PlainKernel(Instant(), FromSeconds),
                     kMayFail);
  registry.Add("make_date", {count}, [](const Nodes& args) {
    return ReinterpretNode(CastNode(args[0], TypeId::kInt32), TypeId::kDate);
  });
  const auto add_ticks = [&](Text names, const Type& ticks, const Type& result) {
    registry.Add(names, {count}, [=](const Nodes& args) {
      const auto check = [](int64_t time) { return CheckedTime<int64_t>(time); };
      return CastNode(RowNode(ticks, args, check, kMayFail), result);
    });
  };
  add_ticks("make_timestamp", TypeId::kTimestamp, TypeId::kTimestamp);
  add_ticks("make_timestamp_ms epoch_ms", Type::Timestamp(TimeUnit::kMilli), TypeId::kTimestamp);
  add_ticks("make_timestamp_ns", Type::Timestamp(TimeUnit::kNano),
            Type::Timestamp(TimeUnit::kNano));
  add_ticks("make_timestamptz", Instant(), Instant());
  registry.Add("make_timestamp", 6, 6, FromParts);
  registry.Add("make_timestamptz", {count, count, count, count, count, real}, InstantFromParts);
  registry.Add("make_timestamptz", {count, count, count, count, count, real, TypeId::kString},
               InstantFromParts);
  registry.Add("make_date", 1, 1, FromStruct);
  registry.Add("date", 1, 1, [](const Nodes& args) { return CastNode(args[0], TypeId::kDate); });
  registry.Add("timezone", 2, 2, BindZone);
  AddClockReading<TypeId::kNull>(registry, "now get_current_timestamp transaction_timestamp");
  AddClockReading<TypeId::kDate>(registry, "current_date today");
  AddClockReading<TypeId::kTime>(registry, "current_localtime");
  AddClockReading<TypeId::kTimestamp>(registry, "current_localtimestamp");
}

}  // namespace tammar::internal

// Dates and times from numbers, from the clock, and from other zones.
#include <cmath>

#include "expr/clock.h"
#include "expr/functions/plain.h"
#include "expr/functions/temporal.h"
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
      !(hour >= 0 && hour < 24 && minute >= 0 && minute < 60 && second >= 0 && second <= 60)) {
    Fail(Fault::kData, "there is no time ", hour, ':', minute, ':',
         Cast(Value::Double(second), TypeId::kString).text());
  }
  return (hour * 60 + minute) * 60 * kMicrosPerSecond + std::llround(second * kMicrosPerSecond);
}

NodePtr FromParts(const Nodes& args) {
  return CallNode("+", {CallNode("make_date", {args[0], args[1], args[2]}),
                        CallNode("make_time", {args[3], args[4], args[5]})});
}

int64_t FromSeconds(double seconds) {
  const double micros = std::nearbyint(seconds * kMicrosPerSecond);
  if (!(std::abs(micros) < 0x1p63)) Fail(Fault::kData, "a timestamp is out of range");
  return static_cast<int64_t>(micros);
}

// An instant becomes what the zone's clocks show, and a local time the instant that it is there.
NodePtr BindZone(const Nodes& args) {
  const NodePtr value = WithTimeType(args[1]);
  if (!Converts(*args[0], TypeId::kString) || !IsDateOrTimestamp(*value)) return nullptr;
  const TimeUnit unit = WorkingUnit(value->type);
  const Type type = value->type.zone().empty() ? Instant(unit) : Type::Timestamp(unit);
  return Specialize(type, {args[0], value}, 0, [=](const Nodes& fixed) {
    const std::string zone = fixed[0]->value().text();
    CheckZone(zone);
    return CastNode(CastNode(fixed[1], Type::Timestamp(unit, zone)), type);
  });
}

NodePtr Now(const Nodes&) { return ConstantNode(ReadClock()); }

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
    return RetagNode(CastNode(args[0], TypeId::kInt32), TypeId::kDate);
  });
  const auto add_ticks = [&](Text names, const Type& ticks, const Type& result) {
    registry.Add(names, {count},
                 [=](const Nodes& args) { return CastNode(RetagNode(args[0], ticks), result); });
  };
  add_ticks("make_timestamp", TypeId::kTimestamp, TypeId::kTimestamp);
  add_ticks("make_timestamp_ms epoch_ms", Type::Timestamp(TimeUnit::kMilli), TypeId::kTimestamp);
  add_ticks("make_timestamp_ns", Type::Timestamp(TimeUnit::kNano),
            Type::Timestamp(TimeUnit::kNano));
  add_ticks("make_timestamptz", Instant(), Instant());
  registry.Add("make_timestamp", 6, 6, FromParts);
  registry.Add("make_timestamptz", 6, 7, [](const Nodes& args) {
    return BindZone(
        {args.size() > 6 ? args[6] : ConstantNode(Value::String("UTC")), FromParts(args)});
  });
  registry.Add("timezone", 2, 2, BindZone);
  registry.Add("now get_current_timestamp transaction_timestamp", 0, 0, Now);
  registry.Declare(
      "now get_current_timestamp transaction_timestamp",
      {.at_instant = [](const std::vector<ExprPtr>&, const ExprPtr& now) { return now; }});
  registry.Add("current_date today", 0, 0,
               [](const Nodes& args) { return CastNode(Now(args), TypeId::kDate); });
  registry.Declare("current_date today",
                   {.at_instant = [](const std::vector<ExprPtr>&, const ExprPtr& now) {
                     return CastTo(now, TypeId::kDate);
                   }});
}

}  // namespace tammar::internal

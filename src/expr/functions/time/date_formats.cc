// strftime, strptime, and the names of days and months.
#include "expr/functions/temporal.h"
#include "expr/specialize.h"
#include "expr/time_format.h"
#include "expr/time_zone.h"

namespace tammar::internal {
namespace {

NodePtr Write(const Nodes& args) {
  const TimeFormat format(args[1]->value().text());
  const NodePtr& value = args[0];
  if (value->type.is(TypeId::kDate)) {
    return RowNode(TypeId::kString, {value}, [=](int32_t days) { return format.Write({days}); });
  }
  const TimeUnit unit = value->type.unit();
  const int64_t second = TicksPerSecond(unit);
  const int64_t day = second * kSecondsPerDay;
  return RowNode(
      TypeId::kString, {CastNode(value, Type::Timestamp(unit)), value},
      [=, zone = value->type.zone()](int64_t local, int64_t instant) {
        return format.Write({FloorDivide(local, day), FloorModulo(local, day) * NanosPerTick(unit),
                             (local - instant) / second, zone});
      });
}

NodePtr BindWriting(const NodePtr& time, const NodePtr& format) {
  if (!IsDateOrTimestamp(*time) || !Converts(*format, TypeId::kString)) return nullptr;
  return Specialize(TypeId::kString, {time, format}, 1, Write);
}

std::optional<int64_t> TicksOf(const TimeFormat::Reading& reading, TimeUnit unit) {
  const Int128 nanos = Int128{reading.days} * kNanosPerDay + reading.nanos -
                       reading.utc_offset.value_or(0) * kNanosPerSecond;
  const Int128 ticks = FloorDivide<Int128>(nanos, NanosPerTick(unit));
  if (static_cast<int64_t>(ticks) != ticks) return std::nullopt;
  if (reading.utc_offset || reading.zone.empty()) return ticks;
  return InstantOf(static_cast<int64_t>(ticks), unit, reading.zone);
}

// The formats are tried in turn.
NodePtr Read(const NodePtr& text, const std::vector<std::string>& sources, bool is_strict) {
  const std::vector<TimeFormat> formats(sources.begin(), sources.end());
  TimeUnit unit = TimeUnit::kMicro;
  bool has_zone = false;
  for (const TimeFormat& format : formats) {
    format.CheckReadable();
    if (format.Has('n')) unit = TimeUnit::kNano;
    has_zone |= format.Has('z') || format.Has('Z');
  }
  const auto read = [=](Text value) -> std::optional<int64_t> {
    for (const TimeFormat& format : formats) {
      const std::optional<TimeFormat::Reading> reading = format.Read(value);
      if (const std::optional<int64_t> ticks = reading ? TicksOf(*reading, unit) : std::nullopt)
        return ticks;
    }
    if (!is_strict) return std::nullopt;
    Fail(Fault::kData, "cannot read '", Characters(value, 0, 100), "' as a time in the format '",
         JoinText(sources, "' or '"), '\'');
  };
  return RowNode(Type::Timestamp(unit, has_zone ? "UTC" : ""), {text}, read,
                 is_strict ? Effect::kMayFail : Effect::kNone);
}

NodePtr BindReading(const Nodes& args, bool is_strict) {
  if (!Converts(*args[0], TypeId::kString)) return nullptr;
  return Read(CastNode(args[0], TypeId::kString), ConstantTexts(args[1], "the format of strptime"),
              is_strict);
}

}  // namespace

void AddDateFormats(Registry& registry) {
  registry.Add("strftime", 2, 2, [](const Nodes& args) {
    return IsDateOrTimestamp(*args[1]) ? BindWriting(args[1], args[0])
                                       : BindWriting(WithTimeType(args[0]), args[1]);
  });
  for (const auto& [name, format] : {std::pair{"dayname", "%A"}, {"monthname", "%B"}}) {
    registry.Add(name, 1, 1, [format = format](const Nodes& args) {
      return BindWriting(WithTimeType(args[0]), ConstantNode(Value::String(format)));
    });
  }
  registry.Add("strptime", 2, 2, [](const Nodes& args) { return BindReading(args, true); });
  registry.Add("try_strptime", 2, 2, [](const Nodes& args) { return BindReading(args, false); });
}

}  // namespace tammar::internal

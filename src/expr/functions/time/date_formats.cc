// strftime, strptime, and the names of days and months.
#include "expr/functions/temporal.h"
#include "expr/specialize.h"
#include "expr/time_format.h"
#include "expr/time_zone.h"

namespace tammar::internal {
namespace {

TimeFormat CheckedFormat(const std::string& source) {
  if (source.empty()) Fail(Fault::kQuery, "a time format cannot be empty");
  return TimeFormat(source);
}

NodePtr Write(const Nodes& args) {
  const TimeFormat format = CheckedFormat(args[1]->value().text());
  const NodePtr& value = args[0];
  if (value->type.is(TypeId::kDate)) {
    return RowNode(TypeId::kString, {value}, [=](int32_t days) {
      return IsFiniteTime(days) ? format.Write({days}) : FormatInfinity(days);
    });
  }
  const TimeUnit unit = value->type.unit();
  const int64_t second = TicksPerSecond(unit);
  const int64_t day = second * kSecondsPerDay;
  return RowNode(
      TypeId::kString, {CastNode(value, Type::Timestamp(unit)), value},
      [=, zone = value->type.zone()](int64_t local, int64_t instant) {
        if (!IsFiniteTime(instant)) return FormatInfinity(instant);
        return format.Write({FloorDivide(local, day), FloorModulo(local, day) * NanosPerTick(unit),
                             (local - instant) / second, zone});
      });
}

NodePtr BindWriting(const NodePtr& time, const NodePtr& format) {
  if (!IsDateOrTimestamp(*time) || !Converts(*format, TypeId::kString)) return nullptr;
  return Specialize(TypeId::kString, {time, CastNode(format, TypeId::kString)}, 1, Write);
}

std::optional<int64_t> TicksOf(const TimeFormat::LocalTime& parsed, TimeUnit unit) {
  const int64_t seconds = parsed.days * kSecondsPerDay - parsed.utc_offset.value_or(0);
  const auto ticks = IfFiniteTime<int64_t>(Int128{seconds} * TicksPerSecond(unit) +
                                           parsed.nanos / NanosPerTick(unit));
  if (!ticks || parsed.utc_offset || parsed.zone.empty()) return ticks;
  return InstantOf(*ticks, unit, parsed.zone);
}

// These words are accepted whatever the format.
std::optional<int64_t> TicksOfWord(Text text) {
  const Text word = Scanner(text).rest();
  if (EqualsIgnoringCase(word, "infinity")) return kInfiniteTime<int64_t>;
  if (EqualsIgnoringCase(word, "-infinity")) return -kInfiniteTime<int64_t>;
  return EqualsIgnoringCase(word, "epoch") ? std::optional<int64_t>(0) : std::nullopt;
}

// The formats are tried in turn.
NodePtr Read(const NodePtr& text, const std::vector<std::string>& sources, bool is_strict) {
  if (sources.empty()) Fail(Fault::kQuery, "the list of time formats is empty");
  std::vector<TimeFormat> formats;
  TimeUnit unit = TimeUnit::kMicro;
  bool has_zone = false;
  for (const std::string& source : sources) {
    formats.push_back(CheckedFormat(source));
    const TimeFormat& format = formats.back();
    if (format.Has('n')) unit = TimeUnit::kNano;
    has_zone |= format.Has('z') || format.Has('Z');
  }
  const auto read = [=](Text value) -> std::optional<int64_t> {
    for (const TimeFormat& format : formats) {
      const std::optional<TimeFormat::LocalTime> parsed = format.Read(value);
      if (const std::optional<int64_t> ticks = parsed ? TicksOf(*parsed, unit) : std::nullopt)
        return ticks;
    }
    if (const std::optional<int64_t> ticks = TicksOfWord(value); ticks || !is_strict) return ticks;
    Fail(Fault::kData, "cannot read '", Characters(value, 0, 100), "' as a time in the format '",
         JoinText(sources, "' or '"), '\'');
  };
  return RowNode(Type::Timestamp(unit, has_zone ? "UTC" : ""), {text}, read,
                 is_strict ? Effect::kMayFail : Effect::kNone);
}

NodePtr BindReading(const Nodes& args, bool is_strict) {
  if (!Converts(*args[0], TypeId::kString)) return nullptr;
  if (args[1]->is_constant() && !args[1]->constant.IsValid(0)) {
    return ConstantNode(Value::Null(TypeId::kTimestamp));
  }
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
      return BindWriting(FiniteOrNull(WithTimeType(args[0])), ConstantNode(Value::String(format)));
    });
  }
  registry.Add("strptime", 2, 2, [](const Nodes& args) { return BindReading(args, true); });
  registry.Add("try_strptime", 2, 2, [](const Nodes& args) { return BindReading(args, false); });
}

}  // namespace tammar::internal

#include "expr/casts/casts.h"
#include "expr/number_parser.h"
#include "expr/time_parser.h"
#include "expr/time_zone.h"

namespace tammar::internal {
namespace {

using std::nullopt;
using std::optional;

// A cast refuses two things that the parser accepts: an odd offset, and a zone's name without a
// date.
optional<ParsedDateTime> ParseForCast(Text text) {
  optional<ParsedDateTime> moment = ParseDateTime(text);
  if (moment && (moment->has_odd_offset || (!moment->days && !moment->zone.empty())))
    return nullopt;
  return moment;
}

// A type without a zone gets the local time as written, and ignores any offset. A type with a zone
// reads the text in that zone, unless the text states its own.
Column ParseTimestamps(const Column& column, const Type& to) {
  const TimeUnit unit = to.unit();
  const int64_t finest = NanosPerTick(std::max(unit, TimeUnit::kMicro));
  const bool has_zone = !to.zone().empty();
  const TimeZone own_zone = TimeZone::Of(to);
  return MapRows(to, {&column, 1}, [=](Text text) -> optional<int64_t> {
    optional<ParsedDateTime> moment = ParseForCast(text);
    if (!moment || !moment->days) return nullopt;
    if (moment->is_infinite()) return InfiniteTimeLike<int64_t>(*moment->days);
    const optional<TimeZone> zone = moment->zone.empty() ? own_zone : TimeZone::Find(moment->zone);
    if (!has_zone) moment->utc_offset.reset();
    moment->nanos = moment->nanos.value_or(0) / finest * finest;
    const optional<int64_t> ticks =
        IfFiniteTime<int64_t>(DivideRounded(moment->Nanos(), NanosPerTick(unit)));
    if (!ticks || !zone) return nullopt;
    const bool is_local = has_zone && !moment->utc_offset && !moment->is_word && !zone->is_utc();
    return is_local ? zone->FromLocal(*ticks, unit) : ticks;
  });
}

optional<std::string> ParseBlob(Text text) {
  std::string bytes;
  while (!text.empty()) {
    const optional<char> escaped = TakeByteEscape(text);
    if (!escaped && (text[0] == '\\' || static_cast<uint8_t>(text[0]) > 127)) return nullopt;
    bytes += escaped ? *escaped : text[0];
    text.remove_prefix(escaped ? 0 : 1);
  }
  return bytes;
}

}  // namespace

Column CastFromText(const Column& column, const Type& to) {
  const Args args(&column, 1);
  switch (to.id()) {
    case TypeId::kBool:
      return MapRows(to, args, [](Text text) { return ParseBool(text, true); });
    case TypeId::kFloat32:
      return MapRows(to, args,
                     [](Text text) -> optional<double> { return ParseFloat(text, kCastStyle); });
    case TypeId::kFloat64:
      return MapRows(to, args, [](Text text) { return ParseDouble(text, kCastStyle); });
    case TypeId::kDate:
      return MapRows(to, args,
                     [](Text text) { return ParseForCast(text).value_or(ParsedDateTime()).days; });
    case TypeId::kTime:
      return MapRows(to, args, [tick = NanosPerTick(to.unit())](Text text) {
        const optional<ParsedDateTime> moment = ParseForCast(text);
        return moment && !moment->is_infinite() ? optional(moment->nanos.value_or(0) / tick)
                                                : nullopt;
      });
    case TypeId::kTimestamp:
      return ParseTimestamps(column, to);
    case TypeId::kDuration:
      return CastTemporal(CastFromText(column, TypeId::kInterval), to);
    case TypeId::kInterval:
      return MapRows(to, args, [](Text text) { return ParseInterval(text); });
    case TypeId::kBinary:
      return MapRows(to, args, [](Text text) { return ParseBlob(text); });
    default:
      return NarrowTo(MapRows(TypeId::kHugeInt, args,
                              [&](Text text) { return ParseExact(text, to, kCastStyle); }),
                      to);
  }
}

}  // namespace tammar::internal

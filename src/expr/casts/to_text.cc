#include <charconv>
#include <cmath>
#include <limits>

#include "expr/calendar.h"
#include "expr/casts/casts.h"
#include "expr/infinity.h"
#include "expr/scanner.h"
#include "expr/time_zone.h"

namespace tammar::internal {
namespace {

std::string FormatExact(Int128 value, const Type& type) {
  if (const auto narrow = static_cast<int64_t>(value); narrow == value && type.scale() == 0) {
    return std::to_string(narrow);
  }
  const UInt128 magnitude = value < 0 ? -static_cast<UInt128>(value) : value;
  const UInt128 split = PowerOfTen(Type::kShortDecimalDigits + 1);
  std::string text = magnitude < split ? Cat(static_cast<uint64_t>(magnitude))
                                       : Cat(static_cast<uint64_t>(magnitude / split),
                                             ZeroPadded(magnitude % split, 19));
  if (const size_t scale = type.scale(); scale > 0) {
    const size_t least = std::min<size_t>(scale + 1, type.precision());
    if (text.size() < least) text.insert(0, least - text.size(), '0');
    text.insert(text.size() - scale, 1, '.');
  }
  return value < 0 ? '-' + text : text;
}

// The shortest digits that read back as the same value.
template <class Float>
std::string FormatFloat(Float value) {
  if (std::isnan(value)) return "nan";
  char buffer[40];
  const auto spell = [&](std::chars_format format) {
    return std::string(buffer, std::to_chars(buffer, std::end(buffer), value, format).ptr);
  };
  const Float magnitude = std::abs(value);
  if (magnitude >= Float(1e16) || (magnitude < Float(1e-4) && value != 0)) {
    return spell(std::chars_format::scientific);
  }
  if (magnitude < Float(uint64_t{1} << std::numeric_limits<Float>::digits)) {
    std::string text = spell(std::chars_format::fixed);
    if (value == std::trunc(value)) text += ".0";
    return text;
  }
  // From here on, the fixed format would go on with the exact digits, where zeros belong.
  std::string text = spell(std::chars_format::scientific);
  const size_t exponent_at = text.find('e');
  const int exponent = std::stoi(text.substr(exponent_at + 1));
  text.resize(exponent_at);
  std::erase(text, '.');
  text.resize(exponent + (value < 0 ? 2 : 1), '0');
  return text + ".0";
}

// Holds any date and time.
using TimeBuffer = std::array<char, 64>;

// The Write functions return the end of what they have written.

char* WriteField(char* out, char separator, uint64_t value, size_t width) {
  *out = separator;
  return WriteDigits(out + 1, value, width);
}

char* WriteDate(char* out, int64_t days) {
  const auto [year, month, day] = ToCivil(days);
  out = WriteDigits(out, year > 0 ? year : 1 - year, 4);
  out = WriteField(out, '-', month, 2);
  out = WriteField(out, '-', day, 2);
  if (year > 0) return out;
  return std::ranges::copy(std::string_view(" (BC)"), out).out;
}

char* WriteTime(char* out, uint64_t seconds, uint64_t nanos) {
  out = WriteDigits(out, seconds / 3600, 2);
  out = WriteField(out, ':', seconds / 60 % 60, 2);
  out = WriteField(out, ':', seconds % 60, 2);
  if (nanos == 0) return out;
  out = WriteField(out, '.', nanos, 9);
  while (out[-1] == '0') --out;
  return out;
}

char* WriteTime(char* out, uint64_t nanos) {
  return WriteTime(out, nanos / kNanosPerSecond, nanos % kNanosPerSecond);
}

std::string FormatDate(int32_t days) {
  if (!IsFiniteTime(days)) return FormatInfinity(days);
  TimeBuffer buffer;
  return {buffer.data(), WriteDate(buffer.data(), days)};
}

std::string FormatTime(uint64_t nanos) {
  TimeBuffer buffer;
  return {buffer.data(), WriteTime(buffer.data(), nanos)};
}

std::string FormatTimestamp(int64_t ticks, TimeUnit unit) {
  if (!IsFiniteTime(ticks)) return FormatInfinity(ticks);
  const int64_t day = TicksPerSecond(unit) * kSecondsPerDay;
  TimeBuffer buffer;
  char* end = WriteDate(buffer.data(), FloorDivide(ticks, day));
  *end = ' ';
  return {buffer.data(), WriteTime(end + 1, FloorModulo(ticks, day) * NanosPerTick(unit))};
}

// A duration is written like the time of an interval, though it can be longer than one.
std::string FormatDuration(int64_t ticks, TimeUnit unit) {
  const uint64_t magnitude = ticks < 0 ? -static_cast<uint64_t>(ticks) : ticks;
  const uint64_t second = TicksPerSecond(unit);
  TimeBuffer buffer;
  char* end = buffer.data();
  if (ticks < 0) {
    *end = '-';
    ++end;
  }
  return {buffer.data(),
          WriteTime(end, magnitude / second, magnitude % second * NanosPerTick(unit))};
}

std::string FormatInterval(Interval span) {
  std::vector<std::string> parts;
  const auto add = [&](int64_t count, const char* unit) {
    if (count != 0) parts.push_back(Cat(count, unit, std::abs(count) == 1 ? "" : "s"));
  };
  add(span.months / 12, " year");
  add(span.months % 12, " month");
  add(span.days, " day");
  if (span.nanos != 0 || parts.empty())
    parts.push_back(FormatDuration(span.nanos, TimeUnit::kNano));
  return JoinText(parts, " ");
}

std::string FormatBlob(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string text;
  for (const unsigned char c : bytes) {
    if (c >= ' ' && c <= '~' && c != '\\' && c != '\'' && c != '"') {
      text += static_cast<char>(c);
    } else {
      text += {'\\', 'x', kDigits[c >> 4], kDigits[c & 15]};
    }
  }
  return text;
}

}  // namespace

Column CastToText(const Column& column) {
  const Type& from = column.type();
  const Type to = TypeId::kString;
  const Args args(&column, 1);
  const TimeUnit unit = from.unit();
  switch (from.id()) {
    case TypeId::kBool:
      return MapRows(to, args,
                     [](bool value) { return std::string_view(value ? "true" : "false"); });
    case TypeId::kFloat32:
      return MapRows(to, args, [](double value) { return FormatFloat(static_cast<float>(value)); });
    case TypeId::kFloat64:
      return MapRows(to, args, [](double value) { return FormatFloat(value); });
    case TypeId::kDate:
      return MapRows(to, args, [](int32_t days) { return FormatDate(days); });
    case TypeId::kTime:
      return MapRows(to, args, [=](int64_t time) { return FormatTime(time * NanosPerTick(unit)); });
    case TypeId::kTimestamp:
      if (from.zone().empty()) {
        return MapRows(to, args, [=](int64_t ticks) { return FormatTimestamp(ticks, unit); });
      }
      return MapRows(to, std::array{ToLocalTime(column, from.zone()), column},
                     [=](int64_t local, int64_t utc) {
                       if (!IsFiniteTime(utc)) return FormatInfinity(utc);
                       return FormatTimestamp(local, unit) +
                              FormatUtcOffset((local - utc) / TicksPerSecond(unit));
                     });
    case TypeId::kDuration:
      return MapRows(to, args, [=](int64_t ticks) { return FormatDuration(ticks, unit); });
    case TypeId::kInterval:
      return MapRows(to, args, [](Interval span) { return FormatInterval(span); });
    case TypeId::kBinary:
      return MapRows(to, args, [](std::string_view bytes) { return FormatBlob(bytes); });
    case TypeId::kUuid:
      return UuidToText(column);
    case TypeId::kEnum:
      return EnumToText(column);
    case TypeId::kNested:
      return NestedToText(column);
    default:
      return MapRows(to, std::array{Widen(column)},
                     [&](Int128 value) { return FormatExact(value, from); });
  }
}

}  // namespace tammar::internal

#include "expr/time_parser.h"

#include <chrono>

namespace tammar::internal {
namespace {

constexpr size_t kIsoDateSize = 10;
constexpr size_t kIsoClockSize = 8;
constexpr int64_t kNanosPerHour = 3600 * kNanosPerSecond;

// Converts eight characters, packed into one word, to four numbers of two digits. Returns false
// unless all are digits.
bool ReadDigitPairs(uint64_t characters, std::array<uint32_t, 4>& numbers) {
  const uint64_t digits = characters ^ 0x3030303030303030;
  const uint64_t pairs = (digits * 10) + (digits >> 8);
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = static_cast<uint8_t>(pairs >> (16 * i));
  return ((digits | (digits + 0x0606060606060606)) & 0xF0F0F0F0F0F0F0F0) == 0;
}

uint64_t TwoCharacters(const char* at) { return Load<uint16_t>(at); }

// The fast path for exactly HH:MM:SS before 24:00. Returns the seconds, or -1 for any other text.
int64_t IsoClockSeconds(Text text) {
  if (text.size() != kIsoClockSize || text[2] != ':' || text[5] != ':') return -1;
  std::array<uint32_t, 4> parts{};
  const char* at = text.data();
  const bool are_digits =
      ReadDigitPairs(TwoCharacters(at) | TwoCharacters(at + 3) << 16 | TwoCharacters(at + 6) << 32 |
                         TwoCharacters("00") << 48,
                     parts);
  if (!are_digits || parts[0] > 23 || parts[1] > 59 || parts[2] > 59) return -1;
  return (parts[0] * 3600) + (parts[1] * 60) + parts[2];
}

// Each Take function consumes what it reads, and may leave the scanner anywhere if it fails.
std::optional<int32_t> TakeDate(Scanner& scanner, ParsedDateTime& moment) {
  const bool is_negative = scanner.Take('-');
  const size_t before = scanner.rest().size();
  const std::optional<int64_t> year = scanner.TakeNumber(18);
  const size_t year_digits = before - scanner.rest().size();
  const char separator = scanner.peek();
  if (!year || Text("-/ \\").find(separator) == Text::npos) return std::nullopt;
  scanner.Take(separator);
  const std::optional<int64_t> month = scanner.TakeNumber(2);
  if (!month || !scanner.Take(separator)) return std::nullopt;
  const std::optional<int64_t> day = scanner.TakeNumber(2);
  if (!day || IsDigit(scanner.peek())) return std::nullopt;
  const bool is_bc = scanner.TakeWord(" (BC)");
  if (is_bc && (is_negative || *year == 0)) return std::nullopt;
  moment.is_loose = is_negative || is_bc || separator != '-' || year_digits != 4 ||
                    before - scanner.rest().size() != kIsoDateSize;
  moment.has_short_year = year_digits < 4;
  return CheckedDays({is_bc ? 1 - *year : (is_negative ? -*year : *year), *month, *day});
}

std::optional<int64_t> TakeMinutesOrSeconds(Scanner& scanner, ParsedDateTime& moment) {
  const size_t before = scanner.rest().size();
  // A text may end with a colon.
  const std::optional<int64_t> count = scanner.done() ? 0 : scanner.TakeNumber(2);
  moment.is_loose |= before - scanner.rest().size() < 2;
  return count > 59 ? std::nullopt : count;
}

// The digits after a decimal point, in nanoseconds.
int64_t TakeNanos(Scanner& scanner, ParsedDateTime& moment) {
  constexpr size_t kDigits = 9;
  const Text digits = Scanner(scanner).TakeWhile(IsDigit);
  moment.is_loose |= digits.empty();
  moment.is_truncated = digits.find_first_not_of('0', kDigits) != Text::npos;
  return scanner.TakeFraction();
}

// What follows the hours and their colon, in nanoseconds.
std::optional<int64_t> TakeMinutes(Scanner& scanner, ParsedDateTime& moment) {
  const std::optional<int64_t> minutes = TakeMinutesOrSeconds(scanner, moment);
  const bool has_seconds = scanner.Take(':');
  const std::optional<int64_t> seconds = has_seconds ? TakeMinutesOrSeconds(scanner, moment) : 0;
  if (!minutes || !seconds) return std::nullopt;
  int64_t fraction = 0;
  if (has_seconds && scanner.Take('.')) fraction = TakeNanos(scanner, moment);
  return (((*minutes * 60) + *seconds) * kNanosPerSecond) + fraction;
}

bool TakeClock(Scanner& scanner, ParsedDateTime& moment) {
  std::optional<int64_t> hours = scanner.TakeNumber(2);
  if (!scanner.Take(':')) return false;
  const std::optional<int64_t> rest = TakeMinutes(scanner, moment);
  if (!hours || !rest) return false;
  if (!scanner.done()) {
    Scanner half = scanner;
    half.SkipSpaces();
    const Text word = half.TakeWhile(IsLetter);
    if (IsOneOf(word, {"am", "pm"})) {
      if (*hours < 1 || *hours > 12) return false;
      hours = (*hours % 12) + (EqualsIgnoringCase(word, "pm") ? 12 : 0);
      scanner = half;
    }
  }
  moment.nanos = (*hours * kNanosPerHour) + *rest;
  moment.is_loose |= *moment.nanos == kNanosPerDay;
  return *moment.nanos <= kNanosPerDay;
}

void SetZone(Text name, ParsedDateTime& moment) {
  if (IsOneOf(name, {"Z", "UTC", "GMT"})) {
    moment.utc_offset = 0;
  } else {
    moment.zone = name;
  }
}

// The time of day, unless `moment` has one, and then any offset or zone, up to the end.
bool TakeTimeAndZone(Scanner& scanner, ParsedDateTime& moment) {
  if (!moment.nanos && !TakeClock(scanner, moment)) return false;
  if (scanner.done()) return true;
  if (moment.has_time_zone()) return false;
  const bool has_space = scanner.Take(' ');
  if ((has_space && IsLetter(scanner.peek())) || IsOneOf(scanner.rest(), {"Z", "UTC"})) {
    SetZone(scanner.rest(), moment);
    return true;
  }
  moment.has_odd_offset = IsOddOffset(scanner.rest());
  moment.utc_offset = scanner.TakeUtcOffset();
  moment.is_loose |=
      moment.has_odd_offset || std::abs(moment.utc_offset.value_or(0)) >= kSecondsPerDay;
  return moment.utc_offset && scanner.done();
}

std::optional<int32_t> DaysOfWord(Text word) {
  if (IsOneOf(word, {"infinity", "inf"})) return kInfiniteTime<int32_t>;
  if (IsOneOf(word, {"-infinity", "-inf"})) return -kInfiniteTime<int32_t>;
  return IsOneOf(word, {"epoch"}) ? std::optional(0) : std::nullopt;
}

// The parts of an interval, with room to overflow.
struct WideInterval {
  Int128 months = 0;
  Int128 days = 0;
  Int128 nanos = 0;
};

constexpr int kFractionDigits = 18;

// Adds a part of one `unit`, which is `fraction` over 10 to the power of kFractionDigits. Years
// are rounded to months and quarters to days. What is left of the others becomes microseconds.
void AddFraction(DatePart unit, Int128 fraction, WideInterval& sum) {
  if (unit >= DatePart::kMicrosecond) return;
  const Int128 one = PowerOfTen(kFractionDigits);
  const Interval length = LengthOf(unit);
  const Int128 months = fraction * length.months;
  if (unit <= DatePart::kYear) {
    sum.months += DivideRounded(months, one);
    return;
  }
  sum.months += months / one;
  const Int128 days = (months % one * kDaysPerMonth) + (fraction * length.days);
  if (unit == DatePart::kQuarter) {
    sum.days += DivideRounded(days, one);
    return;
  }
  sum.days += days / one;
  const Int128 micros = (days % one * kMicrosPerDay) + (fraction * (length.nanos / 1000));
  sum.nanos += DivideRounded(micros, one) * 1000;
}

// A number with its unit, or hours with their minutes and seconds.
bool TakeIntervalTerm(Scanner& scanner, bool is_first, WideInterval& sum) {
  const Int128 sign = scanner.TakeSign();
  const std::optional<int64_t> count = FromChars<int64_t>(scanner.TakeWhile(IsDigit));
  if (!count) return false;
  if (scanner.Take(':')) {
    ParsedDateTime unused;
    const std::optional<int64_t> rest = TakeMinutes(scanner, unused);
    sum.nanos += sign * ((Int128{*count} * kNanosPerHour) + rest.value_or(0));
    return rest.has_value();
  }
  Text digits;
  if (scanner.Take('.')) digits = scanner.TakeWhile(IsDigit);
  const Text kept = digits.substr(0, kFractionDigits);
  const Int128 fraction = FromChars<int64_t>(kept).value_or(0) *
                          PowerOfTen(kFractionDigits - static_cast<int>(kept.size()));
  scanner.SkipSpaces();
  const std::optional<DatePart> unit =
      is_first && scanner.done() ? DatePart::kSecond : FindDatePart(scanner.TakeWhile(IsLetter));
  if (!unit || *unit > DatePart::kNanosecond) return false;
  const Interval length = LengthOf(*unit);
  sum.months += sign * *count * length.months;
  sum.days += sign * *count * length.days;
  sum.nanos += sign * *count * length.nanos;
  AddFraction(*unit, sign * fraction, sum);
  return true;
}

}  // namespace

std::optional<int32_t> ParseIsoDate(Text text) {
  if (text.size() != kIsoDateSize || text[4] != '-' || text[7] != '-') return std::nullopt;
  std::array<uint32_t, 4> parts{};
  const char* at = text.data();
  if (!ReadDigitPairs(
          Load<uint32_t>(at) | TwoCharacters(at + 5) << 32 | TwoCharacters(at + 8) << 48, parts)) {
    return std::nullopt;
  }
  const auto date = std::chrono::year(static_cast<int>((parts[0] * 100) + parts[1])) /
                    std::chrono::month(parts[2]) / std::chrono::day(parts[3]);
  if (!date.ok()) return std::nullopt;
  return static_cast<int32_t>(std::chrono::sys_days(date).time_since_epoch().count());
}

std::optional<ParsedDateTime> ParseDateTime(Text text) {
  if (const std::optional<int32_t> days = ParseIsoDate(text.substr(0, kIsoDateSize))) {
    const Text rest = text.substr(kIsoDateSize);
    if (rest.empty()) return ParsedDateTime{.days = days};
    const int64_t seconds = IsoClockSeconds(rest.substr(1, kIsoClockSize));
    if (seconds >= 0 && (rest[0] == ' ' || rest[0] == 'T')) {
      ParsedDateTime moment{.days = days, .nanos = seconds * kNanosPerSecond};
      if (rest.size() == 1 + kIsoClockSize) return moment;
      Scanner scanner(rest.substr(1));
      scanner.Skip(kIsoClockSize);
      if (scanner.Take('.')) *moment.nanos += TakeNanos(scanner, moment);
      if (scanner.peek() != ' ' && TakeTimeAndZone(scanner, moment)) return moment;
    }
  }
  Scanner scanner(text);
  if (const std::optional<int32_t> days = DaysOfWord(scanner.rest())) {
    return ParsedDateTime{.days = days, .is_loose = true, .is_word = true};
  }
  ParsedDateTime moment;
  moment.days = TakeDate(scanner, moment);
  if (!moment.days) {
    scanner = Scanner(text);
    moment = {};
  } else if (scanner.done()) {
    return moment;
  } else {
    const bool has_letter = scanner.TakeWord("T");
    moment.is_loose |= has_letter && IsSpace(scanner.peek());
    scanner.SkipSpaces();
  }
  return TakeTimeAndZone(scanner, moment) ? std::optional(moment) : std::nullopt;
}

std::optional<ParsedDateTime> ParseDateTime(Text text, const TimeFormat& format) {
  Scanner scanner(text);
  const std::optional<TimeFormat::LocalTime> parsed = format.ReadStart(scanner);
  if (!parsed || IsDigit(scanner.peek())) return std::nullopt;
  ParsedDateTime moment{.days = static_cast<int32_t>(parsed->days),
                        .utc_offset = parsed->utc_offset};
  if (!parsed->zone.empty() && !moment.utc_offset) SetZone(parsed->zone, moment);
  if (format.has_clock()) {
    moment.nanos = parsed->nanos;
    if (format.Has('S') && scanner.Take('.')) *moment.nanos += TakeNanos(scanner, moment);
  }
  if (scanner.done()) return moment;
  if (!moment.nanos && !scanner.TakeWord("T")) {
    scanner.Take(',');
    scanner.SkipSpaces();
  }
  return TakeTimeAndZone(scanner, moment) ? std::optional(moment) : std::nullopt;
}

std::optional<Interval> ParseInterval(Text text) {
  Scanner scanner(text);
  scanner.Take('@');
  WideInterval sum;
  scanner.SkipSpaces();
  if (!TakeIntervalTerm(scanner, /*is_first=*/true, sum)) return std::nullopt;
  for (scanner.SkipSpaces(); !scanner.done(); scanner.SkipSpaces()) {
    if (EqualsIgnoringCase(scanner.rest(), "ago")) {
      sum = {-sum.months, -sum.days, -sum.nanos};
      break;
    }
    if (!TakeIntervalTerm(scanner, /*is_first=*/false, sum)) return std::nullopt;
  }
  const Interval span{static_cast<int32_t>(sum.months), static_cast<int32_t>(sum.days),
                      static_cast<int64_t>(sum.nanos)};
  const bool fits = span.months == sum.months && span.days == sum.days && span.nanos == sum.nanos;
  return fits ? std::optional(span) : std::nullopt;
}

}  // namespace tammar::internal

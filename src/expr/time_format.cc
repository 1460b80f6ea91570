#include "expr/time_format.h"

namespace tammar::internal {
namespace {

constexpr Text kMonths[] = {"January", "February", "March",     "April",   "May",      "June",
                            "July",    "August",   "September", "October", "November", "December"};
constexpr Text kWeekdays[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                              "Friday", "Saturday", "Sunday"};
constexpr Text kMeridiems[] = {"AM", "PM"};
constexpr int64_t kDefaultYear = 1900;

// The digits of a code that stands for a number; 0 for the others.
size_t DigitsOf(char code) {
  constexpr std::pair<Text, size_t> kWidths[] = {{"uw", 1}, {"dmyHIMSUVW", 2}, {"jg", 3},
                                                 {"YG", 4}, {"f", 6},          {"n", 9}};
  for (const auto& [codes, digits] : kWidths) {
    if (codes.find(code) != Text::npos) return digits;
  }
  return 0;
}

int64_t NumberOf(char code, const TimeFormat::LocalTime& local, const CivilDate& date) {
  const int64_t seconds = local.nanos / kNanosPerSecond;
  const int64_t weekday = DaysSinceMonday(local.days);
  switch (code) {
    case 'Y':
      return date.year;
    case 'y':
      return std::abs(date.year) % 100;
    case 'm':
      return date.month;
    case 'd':
      return date.day;
    case 'H':
      return seconds / 3600;
    case 'I':
      return (seconds / 3600 + 11) % 12 + 1;
    case 'M':
      return seconds / 60 % 60;
    case 'S':
      return seconds % 60;
    case 'j':
      return DayOfYear(local.days);
    case 'u':
      return weekday + 1;
    case 'w':
      return (weekday + 1) % 7;
    case 'U':
      return (DayOfYear(local.days) + 6 - (weekday + 1) % 7) / 7;
    case 'W':
      return (DayOfYear(local.days) + 6 - weekday) / 7;
    case 'V':
      return IsoWeek(local.days);
    case 'G':
      return IsoYear(local.days);
    default:
      return local.nanos % kNanosPerSecond / static_cast<int64_t>(PowerOfTen(9 - DigitsOf(code)));
  }
}

std::string WordOf(char code, const TimeFormat::LocalTime& local, const CivilDate& date) {
  if (code == 'z') return FormatUtcOffset(local.utc_offset.value_or(0));
  if (code == 'Z') return std::string(local.zone);
  if (code == 'p') return std::string(kMeridiems[local.nanos >= kNanosPerDay / 2]);
  const Text name =
      code == 'a' || code == 'A' ? kWeekdays[DaysSinceMonday(local.days)] : kMonths[date.month - 1];
  return std::string(code == 'a' || code == 'b' ? name.substr(0, 3) : name);
}

// Consumes one of `names`, cut to `size` letters, and returns its position, counted from 1.
std::optional<int64_t> TakeName(Scanner& scanner, std::span<const Text> names, size_t size) {
  for (size_t i = 0; i < names.size(); ++i) {
    if (scanner.TakeWord(names[i].substr(0, size))) return i + 1;
  }
  return std::nullopt;
}

// The codes that stand for several others; empty for the rest.
Text ExpansionOf(char code) {
  constexpr std::pair<Text, Text> kExpansions[] = {{"c", "%Y-%m-%d %H:%M:%S"},
                                                   {"xF", "%Y-%m-%d"},
                                                   {"XT", "%H:%M:%S"},
                                                   {"D", "%m/%d/%y"},
                                                   {"R", "%H:%M"},
                                                   {"r", "%I:%M:%S %p"},
                                                   {"e", "%-d"},
                                                   {"k", "%-H"},
                                                   {"l", "%-I"}};
  for (const auto& [codes, expansion] : kExpansions) {
    if (codes.find(code) != Text::npos) return expansion;
  }
  return {};
}

// Checks the codes whose values are not checked later, as parts of a date or a time.
bool IsInRange(char code, int64_t value) {
  switch (code) {
    case 'I':
      return value >= 1 && value <= 12;
    case 'j':
      return value >= 1 && value <= 366;
    case 'u':
      return value >= 1 && value <= 7;
    case 'w':
      return value <= 6;
    case 'V':
      return value >= 1 && value <= 53;
    case 'U':
    case 'W':
      return value <= 53;
    default:
      return true;
  }
}

// The fields that have been read so far, by their code's letter.
class Fields {
 public:
  explicit Fields(bool is_from_file) : is_from_file_(is_from_file) {}

  bool Take(char code, size_t digits, Scanner& scanner) {
    const size_t before = scanner.rest().size();
    std::optional<int64_t> value;
    if (code == 'Z') {
      zone_ = scanner.TakeWhile(
          [](char c) { return IsLetter(c) || IsDigit(c) || Text("/_+-:").find(c) != Text::npos; });
      return !zone_.empty();
    }
    if (code == 'z') {
      const Text rest = scanner.rest();
      value = scanner.TakeUtcOffset();
      if (!is_from_file_ && IsOddOffset(rest.substr(0, before - scanner.rest().size())))
        return false;
    } else if (code == 'p') {
      value = TakeName(scanner, kMeridiems, Text::npos);
    } else if (code == 'a' || code == 'A') {
      value = TakeLongName(scanner, kWeekdays, code == 'a');
    } else if (code == 'b' || code == 'B') {
      value = TakeLongName(scanner, kMonths, code == 'b');
      code = 'm';
    } else {
      value = scanner.TakeNumber(digits);
    }
    if (!value || !IsInRange(code, *value)) return false;
    // An ISO week belongs to an ISO year.
    if (code == 'V' && Get('Y') && !Get('m') && !Get('d')) return false;
    const bool is_year = code == 'Y' || code == 'y';
    if (is_from_file_ && is_year && before - scanner.rest().size() < digits) return false;
    if (code == 'g' || code == 'f' || code == 'n') {
      *value *= static_cast<int64_t>(PowerOfTen(9 - (before - scanner.rest().size())));
      code = 'n';
    } else if (code == 'y') {
      *value += *value < 69 ? 2000 : 1900;
      code = 'Y';
    }
    const int index = (code == 'I' ? 'H' : code) - 'A';
    values_[index] = *value;
    given_ |= uint64_t{1} << index;
    return true;
  }

  std::optional<TimeFormat::LocalTime> Finish() const {
    const std::optional<int64_t> days = Days();
    int64_t hour = Get('H').value_or(0);
    const int64_t minute = Get('M').value_or(0);
    const int64_t second = Get('S').value_or(0);
    if (!days || hour > (Get('p') ? 12 : 23) || minute > 59 || second > 59) return std::nullopt;
    if (Get('p')) hour = hour % 12 + 12 * (*Get('p') - 1);
    const int64_t nanos =
        ((hour * 60 + minute) * 60 + second) * kNanosPerSecond + Get('n').value_or(0);
    return {{*days, nanos, Get('z'), zone_}};
  }

 private:
  // A month or a day of the month decides. Without one, there may be one other way to count.
  std::optional<int64_t> Days() const {
    const int64_t year = Get('Y').value_or(kDefaultYear);
    if (Get('m') || Get('d'))
      return CheckedDays({year, Get('m').value_or(1), Get('d').value_or(1)});
    const bool is_iso = (Get('V') || Get('G')) && !Get('Y');
    const auto is_given = [&](char code) { return Get(code).has_value(); };
    if (std::ranges::count_if(Text("jUW"), is_given) > (is_iso ? 0 : 1)) return std::nullopt;
    if (is_iso) {
      // The first week holds 4 January.
      const int64_t fourth = ToDays({Get('G').value_or(kDefaultYear), 1, 4});
      return fourth - DaysSinceMonday(fourth) + 7 * (Get('V').value_or(1) - 1) +
             Get('u').value_or(1) - 1;
    }
    const int64_t new_year = ToDays({year, 1, 1});
    if (Get('U') || Get('W')) {
      // Week 1 begins on the first Sunday or Monday, and %w counts from Sunday.
      const int64_t first_weekday = Get('U') ? 0 : 1;
      const int64_t start =
          new_year + FloorModulo(first_weekday - 1 - DaysSinceMonday(new_year), 7);
      return start + 7 * (*Get(Get('U') ? 'U' : 'W') - 1) +
             FloorModulo(Get('w').value_or(first_weekday) - first_weekday, 7);
    }
    const int64_t days = new_year + Get('j').value_or(1) - 1;
    return ToCivil(days).year == year ? std::optional(days) : std::nullopt;
  }

  std::optional<int64_t> TakeLongName(Scanner& scanner, std::span<const Text> names,
                                      bool is_short) const {
    constexpr size_t kShort = 3;
    if (!is_from_file_) return TakeName(scanner, names, is_short ? kShort : Text::npos);
    const std::optional<int64_t> full = TakeName(scanner, names, Text::npos);
    return full ? full : TakeName(scanner, names, kShort);
  }

  std::optional<int64_t> Get(char code) const {
    return (given_ >> (code - 'A') & 1) != 0 ? std::optional(values_[code - 'A']) : std::nullopt;
  }

  bool is_from_file_;
  uint64_t given_ = 0;
  std::array<int64_t, 'z' - 'A' + 1> values_;
  Text zone_;
};

}  // namespace

bool IsOddOffset(Text text) {
  size_t digits = 0;
  for (const char c : text) {
    if (c == ':' && digits % 2 != 0) return true;
    digits += IsDigit(c) ? 1 : 0;
  }
  return digits % 2 != 0;
}

TimeFormat::TimeFormat(Text format) {
  Parse(format);
  has_clock_ = Has('H') || Has('I');
  FindFixedLayout();
}

void TimeFormat::FindFixedLayout() {
  starts_.fill(-1);
  size_t size = 0;
  for (const Item& item : items_) {
    if (item.code == 0) {
      literals_.emplace_back(size, item.literal);
      ++size;
      continue;
    }
    const size_t field = Text("YmdHMS").find(item.code);
    if (field == Text::npos || starts_[field] >= 0) return;
    starts_[field] = static_cast<int>(size);
    size += item.digits;
  }
  fixed_size_ = size;
}

// Returns nullopt if the text has another layout, or is not a valid time.
std::optional<TimeFormat::LocalTime> TimeFormat::ReadFixed(Text text) const {
  bool fits = true;
  for (const auto& [position, literal] : literals_) fits &= text[position] == literal;
  const auto number = [&](size_t field, size_t digits, int64_t otherwise) {
    if (starts_[field] < 0) return otherwise;
    int64_t value = 0;
    for (const char c : Text(text.data() + starts_[field], digits)) {
      fits &= IsDigit(c);
      value = 10 * value + (c - '0');
    }
    return value;
  };
  const CivilDate date{number(0, 4, kDefaultYear), number(1, 2, 1), number(2, 2, 1)};
  const int64_t hour = number(3, 2, 0);
  const int64_t minute = number(4, 2, 0);
  const int64_t second = number(5, 2, 0);
  const std::optional<int64_t> days = fits ? CheckedDays(date) : std::nullopt;
  if (!days || hour > 23 || minute > 59 || second > 59) return std::nullopt;
  return LocalTime{*days, ((hour * 60 + minute) * 60 + second) * kNanosPerSecond};
}

void TimeFormat::Parse(Text format) {
  for (size_t i = 0; i < format.size(); ++i) {
    if (format[i] != '%' || format.substr(i).starts_with("%%")) {
      items_.push_back({0, format[i]});
      if (format[i] == '%') ++i;
      continue;
    }
    const bool is_padded = !format.substr(i).starts_with("%-");
    i += is_padded ? 1 : 2;
    const char code = i < format.size() ? format[i] : '%';
    if (const Text expansion = ExpansionOf(code); !expansion.empty()) {
      Parse(expansion);
    } else if (DigitsOf(code) > 0 || Text("aAbBhpzZ").find(code) != Text::npos) {
      items_.push_back(
          {code == 'h' ? 'b' : code, 0, is_padded, static_cast<uint8_t>(DigitsOf(code))});
    } else {
      Fail(Fault::kQuery, "the time format '", format, "' has an unknown code '%",
           Characters(format.substr(std::min(i, format.size())), 0, 1), '\'');
    }
  }
}

bool TimeFormat::Has(char code) const { return std::ranges::count(items_, code, &Item::code) > 0; }

std::string TimeFormat::Write(const LocalTime& local) const {
  const CivilDate date = ToCivil(local.days);
  std::string text;
  for (const Item& item : items_) {
    if (item.code == 0) {
      text += item.literal;
    } else if (item.digits == 0) {
      text += WordOf(item.code, local, date);
    } else {
      const int64_t number = NumberOf(item.code, local, date);
      if (number < 0) text += '-';
      char digits[20];
      const char* end =
          WriteDigits(digits, std::abs(number), item.is_padded && number >= 0 ? item.digits : 1);
      // For so few bytes, a call to copy them would cost more.
      for (const char* digit = digits; digit != end; ++digit) text += *digit;
    }
  }
  return text;
}

std::optional<TimeFormat::LocalTime> TimeFormat::Read(Text text) const {
  if (fixed_size_ > 0 && text.size() == fixed_size_) {
    if (std::optional<LocalTime> local = ReadFixed(text)) return local;
  }
  Scanner scanner(text);
  const std::optional<LocalTime> local = Take(scanner, false);
  return scanner.done() ? local : std::nullopt;
}

std::optional<TimeFormat::LocalTime> TimeFormat::ReadStart(Scanner& scanner) const {
  return Take(scanner, true);
}

std::optional<TimeFormat::LocalTime> TimeFormat::Take(Scanner& scanner, bool is_from_file) const {
  Fields fields(is_from_file);
  bool follows_space = true;
  for (const Item& item : items_) {
    const bool is_space = IsSpace(item.literal);
    bool matches = false;
    if (is_space) {
      const Text spaces = scanner.TakeWhile(IsSpace);
      matches = !spaces.empty() || follows_space || scanner.done();
    } else if (item.code == 0) {
      matches = scanner.Take(item.literal);
    } else {
      matches = fields.Take(item.code, item.digits, scanner);
    }
    if (!matches) return std::nullopt;
    follows_space = is_space;
  }
  return fields.Finish();
}

}  // namespace tammar::internal

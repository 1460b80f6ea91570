#include "io/text/times.h"

#include <chrono>
#include <ctime>

#include "io/text/text_file.h"

namespace tammar::internal {
namespace {

constexpr int64_t kNanosPerSecond = 1'000'000'000;
constexpr size_t kIsoDateSize = 10;

// Each Take function removes what it reads from the front of `text`.
bool Take(std::string_view& text, std::string_view word) {
  if (!EqualsIgnoringCase(text.substr(0, word.size()), word)) return false;
  text.remove_prefix(word.size());
  return true;
}

// -1 if there are fewer than `least` digits.
int TakeNumber(std::string_view& text, size_t least, size_t most) {
  int value = 0;
  size_t size = 0;
  for (; size < most && size < text.size() && IsDigit(text[size]); ++size) {
    value = (value * 10) + (text[size] - '0');
  }
  text.remove_prefix(size);
  return size < least ? -1 : value;
}

// In nanoseconds; negative if there is no digit.
int64_t TakeFraction(std::string_view& text) {
  constexpr int kDigits = 9;
  const size_t before = text.size();
  const int digits = TakeNumber(text, 1, kDigits);
  return digits *
         static_cast<int64_t>(PowerOfTen(kDigits - static_cast<int>(before - text.size())));
}

bool TakeClock(std::string_view& text, Moment& moment) {
  int hour = TakeNumber(text, 1, 2);
  const int minute = Take(text, ":") ? TakeNumber(text, 2, 2) : -1;
  const bool has_seconds = Take(text, ":");
  const int second = has_seconds ? TakeNumber(text, 2, 2) : 0;
  const int64_t nanos = has_seconds && Take(text, ".") ? TakeFraction(text) : 0;
  if (const bool is_pm = Take(text, " pm"); is_pm || Take(text, " am")) {
    if (hour < 1 || hour > 12) return false;
    hour = (hour % 12) + (is_pm ? 12 : 0);
  }
  if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || second < 0 || second > 59) return false;
  moment.nanos = (((hour * 3600) + (minute * 60) + second) * kNanosPerSecond) + nanos;
  moment.has_clock = true;
  return nanos >= 0;
}

bool TakeOffset(std::string_view& text, Moment& moment) {
  Take(text, " ");
  if (Take(text, "Z") || Take(text, "UTC")) {
    moment.offset_seconds = 0;
    return true;
  }
  const bool is_west = Take(text, "-");
  if (!is_west && !Take(text, "+")) return false;
  const int hours = TakeNumber(text, 2, 2);
  const int minutes = Take(text, ":") || !text.empty() ? TakeNumber(text, 2, 2) : 0;
  moment.offset_seconds = ((hours * 3600) + (minutes * 60)) * (is_west ? -1 : 1);
  return hours >= 0 && hours <= 23 && minutes >= 0 && minutes <= 59;
}

std::optional<int32_t> DaysOf(int year, unsigned month, unsigned day) {
  const auto date = std::chrono::year(year) / std::chrono::month(month) / std::chrono::day(day);
  if (!date.ok()) return std::nullopt;
  return static_cast<int32_t>(std::chrono::sys_days(date).time_since_epoch().count());
}

std::optional<Moment> TakeFormatted(std::string_view& text, const std::string& format) {
  constexpr size_t kLongestDate = 100;
  constexpr int kBaseYear = 1900;
  constexpr int kUnset = INT32_MIN;
  const std::string terminated(text.substr(0, kLongestDate));
  std::tm parts{.tm_mday = 1, .tm_year = 70, .tm_gmtoff = kUnset};
  const char* rest = strptime(terminated.c_str(), format.c_str(), &parts);
  // strptime takes "24" for the year 24, and 31 February for a date.
  if (rest == nullptr || parts.tm_year + kBaseYear < 1000) return std::nullopt;
  const auto days = DaysOf(parts.tm_year + kBaseYear, parts.tm_mon + 1, parts.tm_mday);
  if (!days) return std::nullopt;
  text.remove_prefix(rest - terminated.c_str());
  Moment moment{*days};
  moment.nanos = ((parts.tm_hour * 3600) + (parts.tm_min * 60) + parts.tm_sec) * kNanosPerSecond;
  moment.has_clock = format.find("%M") != std::string::npos || moment.nanos != 0;
  if (parts.tm_gmtoff != kUnset) moment.offset_seconds = parts.tm_gmtoff;
  return moment;
}

std::optional<Moment> TakeIsoDate(std::string_view& text) {
  const std::optional<int32_t> days = ParseIsoDate(text.substr(0, kIsoDateSize));
  if (!days) return std::nullopt;
  text.remove_prefix(kIsoDateSize);
  return Moment{*days};
}

}  // namespace

std::optional<int64_t> Moment::Count(TimeUnit unit) const {
  const auto per_second = static_cast<int64_t>(PowerOfTen(3 * static_cast<int>(unit)));
  const int64_t tick = kNanosPerSecond / per_second;
  const int64_t midnight = (int64_t{days} * 86400) - offset_seconds.value_or(0);
  const Int128 count = (Int128{midnight} * per_second) + (nanos / tick);
  if (nanos % tick != 0 || count != static_cast<int64_t>(count)) return std::nullopt;
  return static_cast<int64_t>(count);
}

std::optional<int32_t> ParseIsoDate(std::string_view text) {
  if (text.size() != kIsoDateSize || text[4] != '-' || text[7] != '-') return std::nullopt;
  // The eight digits side by side, a byte each.
  const char* at = text.data();
  const uint64_t digits = (Load<uint32_t>(at) | uint64_t{Load<uint16_t>(at + 5)} << 32 |
                           uint64_t{Load<uint16_t>(at + 8)} << 48) ^
                          0x3030303030303030;
  if (((digits | (digits + 0x0606060606060606)) & 0xF0F0F0F0F0F0F0F0) != 0) return std::nullopt;
  const uint64_t pairs = (digits * 10) + (digits >> 8);
  const auto pair = [pairs](int index) { return static_cast<uint8_t>(pairs >> (16 * index)); };
  return DaysOf((pair(0) * 100) + pair(1), pair(2), pair(3));
}

std::optional<Moment> ParseMoment(std::string_view text, const std::string& date_format) {
  auto moment = date_format.empty() ? TakeIsoDate(text) : TakeFormatted(text, date_format);
  if (!moment || text.empty()) return moment;
  if (!moment->has_clock && !((Take(text, " ") || Take(text, "T")) && TakeClock(text, *moment))) {
    return std::nullopt;
  }
  if (!text.empty() && !(TakeOffset(text, *moment) && text.empty())) return std::nullopt;
  return moment;
}

std::optional<Moment> ParseTimeOfDay(std::string_view text) {
  Moment moment;
  if (!TakeClock(text, moment) || !text.empty()) return std::nullopt;
  return moment;
}

}  // namespace tammar::internal

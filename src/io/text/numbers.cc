#include "io/text/numbers.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

namespace tammar::internal {
namespace {

size_t CountDigits(std::string_view text) {
  return std::ranges::find_if_not(text, IsDigit) - text.begin();
}

// The size of the separator, if `text` starts with one and a group of thousands; else 0.
size_t GroupSeparator(std::string_view text, char decimal_mark) {
  const std::array<std::string_view, 4> separators{decimal_mark == '.' ? "," : ".", " ", "\u00A0",
                                                   "\u202F"};
  for (const std::string_view separator : separators) {
    if (text.starts_with(separator) && CountDigits(text.substr(separator.size())) == 3) {
      return separator.size();
    }
  }
  return 0;
}

// Removes the sign from `text`, and returns whether it was a minus.
bool TakeSign(std::string_view& text, NumberStyle style) {
  for (const std::string_view minus : {"-", "\u2212"}) {
    if (!text.starts_with(minus)) continue;
    text.remove_prefix(minus.size());
    return true;
  }
  if (!style.lenient) return false;
  // Ledgers write (5) and 5-.
  const bool in_brackets = text.starts_with('(') && text.ends_with(')');
  const bool is_negative = in_brackets || text.ends_with('-');
  if (in_brackets || (!is_negative && text.starts_with('+'))) text.remove_prefix(1);
  if (is_negative) text.remove_suffix(1);
  return is_negative;
}

// The text as from_chars reads it: with a decimal point, and no groups or plus sign.
std::optional<std::string> Normalize(std::string_view text, NumberStyle style) {
  std::string plain;
  if (TakeSign(text, style)) plain = "-";
  if (text.empty() || text[0] == '-' || text[0] == '+') return std::nullopt;
  const size_t leading = CountDigits(text);
  if (!style.lenient && leading > 1 && text[0] == '0') return std::nullopt;
  const bool may_group = style.grouped && leading >= 1 && leading <= 3 && text[0] != '0';
  plain += text.substr(0, leading);
  text.remove_prefix(leading);
  while (const size_t separator = may_group ? GroupSeparator(text, style.decimal_mark) : 0) {
    plain += text.substr(separator, 3);
    text.remove_prefix(separator + 3);
  }
  for (const char c : text) {
    if (c == '.' && style.decimal_mark != '.') return std::nullopt;
    plain += c == style.decimal_mark ? '.' : c;
  }
  return plain;
}

// Whether a digit that is no leading zero follows any minus. Such text seldom needs Normalize.
bool StartsPlainly(std::string_view text) {
  text.remove_prefix(text.starts_with('-') ? 1 : 0);
  return text.size() > 1 && IsDigit(text[0]) && (text[0] != '0' || !IsDigit(text[1]));
}

bool IsWhole(std::string_view plain) {
  return plain.find_first_not_of("-0123456789") == std::string_view::npos;
}

template <class T>
std::optional<T> FromChars(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

// The number times 10 to the power of `scale`, if that is whole and has at most 38 digits.
std::optional<Int128> Scaled(std::string_view plain, int scale) {
  const bool negative = plain.starts_with('-');
  plain.remove_prefix(negative ? 1 : 0);
  int64_t shift = scale;
  if (const size_t e = plain.find_first_of("eE"); e != std::string_view::npos) {
    const auto exponent = FromChars<int>(plain.substr(e + (plain.substr(e + 1, 1) == "+" ? 2 : 1)));
    if (!exponent) return std::nullopt;
    shift += *exponent;
    plain = plain.substr(0, e);
  }
  std::string digits(plain);
  if (const size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    shift -= static_cast<int64_t>(digits.size() - point);
  }
  if (digits.empty() || CountDigits(digits) < digits.size()) return std::nullopt;
  digits.erase(0, digits.find_first_not_of('0'));
  if (digits.empty()) return 0;
  for (; digits.back() == '0'; ++shift) digits.pop_back();
  if (shift < 0 || std::ssize(digits) + shift > Type::kMaxDecimalDigits) return std::nullopt;
  Int128 value = 0;
  for (const char c : digits) value = (value * 10) + (c - '0');
  return (negative ? -value : value) * PowerOfTen(static_cast<int>(shift));
}

// Without the exponent, and the zeros at both ends.
std::string SignificantDigits(std::string_view plain) {
  std::string digits;
  for (const char c : plain.substr(0, plain.find_first_of("eE"))) {
    if (IsDigit(c) && (c != '0' || !digits.empty())) digits += c;
  }
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits;
}

// Whether `plain` may be how a program printed the double `value`, so that nothing is lost.
bool IsPrintOf(std::string_view plain, double value) {
  constexpr size_t kDigitsOfDouble = 17;
  constexpr size_t kDecimalsOfAmount = 3;
  if (plain.size() <= ShortNumber::kMaxDigits) return true;
  // Some printers miss the nearest last digit. In an amount, though, that digit counts.
  const size_t point = plain.find('.');
  const bool is_amount =
      point != std::string_view::npos && plain.size() - point - 1 <= kDecimalsOfAmount;
  const std::string_view rest =
      plain.substr(std::min(plain.find_first_not_of("-0."), plain.size()));
  // Spares most floats the copy below.
  if (!is_amount && std::cmp_less_equal(std::ranges::count_if(rest, IsDigit), kDigitsOfDouble))
    return true;
  const std::string digits = SignificantDigits(plain);
  if (digits.size() <= (is_amount ? ShortNumber::kMaxDigits : kDigitsOfDouble)) return true;
  // No double has as many digits.
  std::array<char, 800> text{};
  const auto prints_digits = [&](auto... precision) {
    const auto [end, error] = std::to_chars(text.data(), text.data() + text.size(), value,
                                            std::chars_format::scientific, precision...);
    return error == std::errc() && SignificantDigits({text.data(), end}) == digits;
  };
  return prints_digits() || prints_digits(static_cast<int>(digits.size()) - 1);
}

}  // namespace

std::optional<Int128> ParseExact(std::string_view text, int scale, NumberStyle style) {
  if (scale == 0 && StartsPlainly(text)) {
    if (const std::optional<int64_t> value = FromChars<int64_t>(text)) return *value;
  }
  const std::optional<std::string> plain = Normalize(text, style);
  if (!plain || (!style.lenient && !IsWhole(*plain))) return std::nullopt;
  return Scaled(*plain, scale);
}

std::optional<double> ParseDouble(std::string_view text, NumberStyle style) {
  constexpr double kFirstInexact = 0x1p53;
  if (style.decimal_mark == '.' && StartsPlainly(text)) {
    const std::optional<double> value = FromChars<double>(text);
    if (value && std::abs(*value) < kFirstInexact) {
      return style.lenient || IsPrintOf(text, *value) ? value : std::nullopt;
    }
  }
  const std::optional<std::string> plain = Normalize(text, style);
  if (!plain) return std::nullopt;
  const std::optional<double> value = FromChars<double>(*plain);
  if (!value || style.lenient) return value;
  const bool may_be_id = std::abs(*value) >= kFirstInexact && IsWhole(*plain);
  return may_be_id || !IsPrintOf(*plain, *value) ? std::nullopt : value;
}

}  // namespace tammar::internal

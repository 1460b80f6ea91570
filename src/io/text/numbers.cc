#include "io/text/numbers.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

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

// The text as from_chars reads it: with a decimal point, and no groups or plus sign.
std::optional<std::string> Normalize(std::string_view text, NumberStyle style) {
  std::string plain;
  if (text.starts_with('-')) plain = "-";
  if (text.starts_with('-') || (style.lenient && text.starts_with('+'))) text.remove_prefix(1);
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

}  // namespace

std::pair<Int128, Int128> ExactRange(const Type& type) {
  if (type.is(TypeId::kDecimal)) {
    return {1 - PowerOfTen(type.precision()), PowerOfTen(type.precision()) - 1};
  }
  const bool is_signed = type.id() <= TypeId::kInt64;
  const TypeId narrowest = is_signed ? TypeId::kInt8 : TypeId::kUInt8;
  const int bits = 8 << (static_cast<int>(type.id()) - static_cast<int>(narrowest));
  const Int128 values = Int128{1} << bits;
  if (is_signed) return {-values / 2, (values / 2) - 1};
  return {0, values - 1};
}

std::optional<Int128> ParseExact(std::string_view text, int scale, NumberStyle style) {
  const std::optional<std::string> plain = Normalize(text, style);
  if (!plain || (!style.lenient && !IsWhole(*plain))) return std::nullopt;
  return Scaled(*plain, scale);
}

std::optional<double> ParseDouble(std::string_view text, NumberStyle style) {
  const std::optional<std::string> plain = Normalize(text, style);
  if (!plain) return std::nullopt;
  const std::optional<double> value = FromChars<double>(*plain);
  constexpr double kFirstInexact = 0x1p53;
  if (value && !style.lenient && std::abs(*value) >= kFirstInexact && IsWhole(*plain)) {
    return std::nullopt;
  }
  return value;
}

}  // namespace tammar::internal

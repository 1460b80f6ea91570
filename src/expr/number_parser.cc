#include "expr/number_parser.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

namespace tammar::internal {
namespace {

// Removes the sign from `text`, and returns whether it was a minus.
bool TakeNumberSign(Text& text, NumberSyntax syntax) {
  constexpr Text kTypesetMinus = "\u2212";
  if (text.starts_with('-')) {
    text.remove_prefix(1);
    return true;
  }
  if (syntax != NumberSyntax::kSql && text.starts_with(kTypesetMinus)) {
    text.remove_prefix(kTypesetMinus.size());
    return true;
  }
  if (syntax != NumberSyntax::kPlain && text.starts_with('+')) {
    text.remove_prefix(1);
    return false;
  }
  if (syntax != NumberSyntax::kAccounting && syntax != NumberSyntax::kAny) return false;
  const bool in_brackets = text.starts_with('(') && text.ends_with(')');
  if (!in_brackets && !text.ends_with('-')) return false;
  text.remove_prefix(in_brackets ? 1 : 0);
  text.remove_suffix(1);
  return true;
}

size_t LeadingDigits(Text text) { return std::ranges::find_if_not(text, IsDigit) - text.begin(); }

// The size of the digits with which `text` starts. SQL allows an underscore between two.
size_t DigitRun(Text text, NumberSyntax syntax) {
  size_t size = LeadingDigits(text);
  while (syntax >= NumberSyntax::kSql && size > 0 && size + 1 < text.size() && text[size] == '_' &&
         IsDigit(text[size + 1])) {
    size += 1 + LeadingDigits(text.substr(size + 1));
  }
  return size;
}

// The size of the groups of thousands with which `text` starts, each behind the same separator.
size_t GroupRun(Text text, char decimal_separator) {
  constexpr size_t kGroup = 3;
  const std::array<Text, 6> separators{
      decimal_separator == '.' ? "," : ".", " ", "\u00A0", "\u202F", "'", "\u2019"};
  for (const Text separator : separators) {
    Text rest = text;
    while (rest.starts_with(separator) && LeadingDigits(rest.substr(separator.size())) == kGroup) {
      rest.remove_prefix(separator.size() + kGroup);
    }
    if (rest.size() < text.size()) return text.size() - rest.size();
  }
  return 0;
}

// The exponent saturates at a value far past what any type can hold.
std::optional<int64_t> ParseExponent(Text text, NumberSyntax syntax) {
  constexpr int64_t kLimit = int64_t{1} << 40;
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative || text.starts_with('+') ? 1 : 0);
  if (text.empty() || DigitRun(text, syntax) < text.size()) return std::nullopt;
  int64_t value = 0;
  for (const char c : text) {
    if (IsDigit(c)) value = std::min(kLimit, (value * 10) + (c - '0'));
  }
  return is_negative ? -value : value;
}

// Returns the number times 10 to the power of `scale`, or nullopt if it overflows or may not be
// rounded.
std::optional<Int128> ScaledNumeral(const Numeral& numeral, int scale, bool rounds) {
  const UInt128 most = (UInt128{1} << 127) - (numeral.is_negative ? 0 : 1);
  UInt128 value = 0;
  const auto append = [&](int digit) {
    if (value > (UInt128{1} << 127) / 10) return false;
    value = (value * 10) + digit;
    return true;
  };
  // How many of the digits that are yet to come stand before the point, once it is moved.
  int64_t before_point =
      std::ranges::count_if(numeral.whole, IsDigit) + scale + numeral.exponent.value_or(0);
  for (const Text part : {numeral.whole, numeral.fraction}) {
    for (const char c : part) {
      if (!IsDigit(c)) continue;
      if (before_point > 0) {
        if (!append(c - '0')) return std::nullopt;
      } else if (!rounds && c != '0') {
        return std::nullopt;
      }
      if (before_point == 0 && c >= '5') ++value;
      --before_point;
    }
  }
  for (; before_point > 0 && value != 0; --before_point) {
    if (!append(0)) return std::nullopt;
  }
  if (value > most) return std::nullopt;
  return static_cast<Int128>(numeral.is_negative ? -value : value);
}

std::optional<Int128> ParseOtherBase(Text text, int base) {
  std::string digits;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool is_between =
        i > 0 && i + 1 < text.size() && text[i - 1] != '_' && text[i + 1] != '_';
    if (text[i] != '_' || !is_between) digits += text[i];
  }
  return FromChars<uint64_t>(digits, base);
}

// Rewrites the number in the form that from_chars reads.
std::string CanonicalText(const Numeral& numeral) {
  std::string plain = numeral.is_negative ? "-" : "";
  std::ranges::copy_if(numeral.whole, std::back_inserter(plain), IsDigit);
  if (numeral.has_point) plain += '.';
  std::ranges::copy_if(numeral.fraction, std::back_inserter(plain), IsDigit);
  if (numeral.exponent) plain += 'e' + std::to_string(*numeral.exponent);
  return plain;
}

// Returns the digits, without the exponent and without zeros at either end.
std::string SignificantDigits(Text plain) {
  std::string digits;
  for (const char c : plain.substr(0, plain.find_first_of("eE"))) {
    if (IsDigit(c) && (c != '0' || !digits.empty())) digits += c;
  }
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits;
}

// Whether `plain` may be how a program printed the double `value`, so that nothing is lost.
bool IsPrintOf(Text plain, double value) {
  constexpr size_t kDigitsOfDouble = 17;
  constexpr size_t kDecimalsOfAmount = 3;
  constexpr double kFirstInexact = 0x1p53;
  if (plain.size() <= ShortNumber::kMaxDigits) return true;
  if (std::abs(value) >= kFirstInexact && plain.find_first_of(".eE") == Text::npos) return false;
  // Some printers miss the nearest last digit. In an amount, though, that digit counts.
  const size_t point = plain.find('.');
  const bool is_amount = point != Text::npos && plain.size() - point - 1 <= kDecimalsOfAmount;
  const Text rest = plain.substr(std::min(plain.find_first_not_of("-0."), plain.size()));
  // Spares most floats the copy below.
  if (!is_amount && std::cmp_less_equal(std::ranges::count_if(rest, IsDigit), kDigitsOfDouble)) {
    return true;
  }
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

// Whether the text begins, after any minus, with a digit that is not a leading zero. from_chars can
// usually read such text as it is.
bool StartsPlainly(Text text) {
  text.remove_prefix(text.starts_with('-') ? 1 : 0);
  return text.size() > 1 && IsDigit(text[0]) && (text[0] != '0' || !IsDigit(text[1]));
}

template <class Float>
std::optional<Float> ParseFloating(Text text, NumberStyle style) {
  const auto checked = [&](Text plain, Float value) {
    return style.rounds || IsPrintOf(plain, value) ? std::optional(value) : std::nullopt;
  };
  if (style.decimal_separator == '.' && StartsPlainly(text)) {
    if (const std::optional<Float> value = FromChars<Float>(text)) return checked(text, *value);
  }
  const std::optional<Numeral> numeral = ParseNumeral(text, style);
  if (!numeral) {
    Text word = Scanner(text).rest();
    const Float sign = TakeNumberSign(word, style.syntax) ? -1 : 1;
    const auto value = !word.empty() && IsLetter(word[0]) ? FromChars<Float>(word) : std::nullopt;
    return value ? std::optional(std::copysign(*value, sign)) : std::nullopt;
  }
  const std::string plain = CanonicalText(*numeral);
  if (const std::optional<Float> value = FromChars<Float>(plain)) return checked(plain, *value);
  // It is too large or too small for the type.
  const auto limit = static_cast<Float>(std::strtod(plain.c_str(), nullptr));
  const bool is_taken = std::isinf(limit) ? style.syntax == NumberSyntax::kSql : style.rounds;
  return is_taken ? std::optional(limit) : std::nullopt;
}

}  // namespace

std::optional<Numeral> ParseNumeral(Text text, NumberStyle style) {
  Numeral numeral;
  text = Scanner(text).rest();
  numeral.is_negative = TakeNumberSign(text, style.syntax);
  size_t size = DigitRun(text, style.syntax);
  if (style.syntax < NumberSyntax::kSql && size > 1 && text[0] == '0') return std::nullopt;
  if (style.grouped && size >= 1 && size <= 3 && text[0] != '0') {
    size += GroupRun(text.substr(size), style.decimal_separator);
  }
  numeral.whole = text.substr(0, size);
  text.remove_prefix(size);
  numeral.has_point = text.starts_with(style.decimal_separator);
  if (numeral.has_point) {
    numeral.fraction = text.substr(1, DigitRun(text.substr(1), style.syntax));
    text.remove_prefix(1 + numeral.fraction.size());
  }
  if (numeral.whole.empty() && numeral.fraction.empty()) return std::nullopt;
  if (text.empty()) return numeral;
  if (text[0] != 'e' && text[0] != 'E') return std::nullopt;
  numeral.exponent = ParseExponent(text.substr(1), style.syntax);
  return numeral.exponent ? std::optional(numeral) : std::nullopt;
}

std::optional<Int128> ParseExact(Text text, const Type& type, NumberStyle style) {
  if (ShortNumber number;
      number.Parse(text, style.decimal_separator) && number.Scales(type.scale())) {
    return number.Scaled(type.scale());
  }
  if (type.scale() == 0 && StartsPlainly(text)) {
    if (const std::optional<int64_t> value = FromChars<int64_t>(text)) return *value;
  }
  const bool is_strict = style.syntax < NumberSyntax::kSql;
  if (const std::optional<Numeral> numeral = ParseNumeral(text, style)) {
    if (is_strict && type.scale() == 0 && !numeral->is_whole()) return std::nullopt;
    return ScaledNumeral(*numeral, type.scale(), style.rounds);
  }
  Scanner scanner(text);
  scanner.Take('+');
  if (is_strict || !type.is_integer()) return std::nullopt;
  if (scanner.TakeWord("0x")) return ParseOtherBase(scanner.rest(), 16);
  return scanner.TakeWord("0b") ? ParseOtherBase(scanner.rest(), 2) : std::nullopt;
}

std::optional<double> ParseDouble(Text text, NumberStyle style) {
  if (ShortNumber number; number.Parse(text, style.decimal_separator)) return number.ToDouble();
  return ParseFloating<double>(text, style);
}

std::optional<float> ParseFloat(Text text, NumberStyle style) {
  style.rounds = true;
  return ParseFloating<float>(text, style);
}

std::optional<bool> ParseBool(Text text, bool abbreviations) {
  if (EqualsIgnoringCase(text, "true")) return true;
  if (EqualsIgnoringCase(text, "false")) return false;
  if (abbreviations && IsOneOf(text, {"1", "t", "y", "yes"})) return true;
  if (abbreviations && IsOneOf(text, {"0", "f", "n", "no"})) return false;
  return std::nullopt;
}

}  // namespace tammar::internal

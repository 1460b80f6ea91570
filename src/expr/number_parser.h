// Reads numbers and booleans from text, for casts and for the readers of files alike.
#pragma once

#include <array>
#include <optional>

#include "expr/scanner.h"
#include "expr/text.h"

namespace tammar::internal {

enum class NumberSyntax : uint8_t {
  /// Only text that can be nothing but a number: no plus sign, no leading zero, and for an integer
  /// no fraction or exponent.
  kPlain,
  kSigned,      ///< A plus sign too.
  kAccounting,  ///< Also (5) and 5- for -5.
  kSql,         ///< What CAST takes: +5, 007, 12.0, 1_000, and for integers 0x1F and 0b11.
  kAny,         ///< All of these.
};

struct NumberStyle {
  NumberSyntax syntax = NumberSyntax::kPlain;
  /// Whether digits that the type cannot hold are rounded. Otherwise the number is refused.
  bool rounds = false;
  char decimal_separator = '.';
  /// Whether thousands may be separated, by a space, an apostrophe, or whichever of '.' and ',' is
  /// not the decimal separator.
  bool grouped = false;

  bool operator==(const NumberStyle&) const = default;
};

inline constexpr NumberStyle kCastStyle{.syntax = NumberSyntax::kSql, .rounds = true};

/// The parts of a decimal number, as they are written.
struct Numeral {
  bool is_negative = false;
  /// Digits, perhaps with separators among them.
  Text whole;
  Text fraction;
  bool has_point = false;
  std::optional<int64_t> exponent;

  bool is_whole() const { return !has_point && !exponent; }
};

// Spaces may stand at both ends of a number.

std::optional<Numeral> ParseNumeral(Text text, NumberStyle style);

/// Returns the raw value of an integer or decimal `type`. It may lie outside the range of that
/// type.
std::optional<Int128> ParseExact(Text text, const Type& type, NumberStyle style);

/// Unless `style` rounds, this refuses a number with digits that a double would lose, and a whole
/// number from 2^53 on, which may be an id. Only in SQL's syntax is an overflow infinity.
std::optional<double> ParseDouble(Text text, NumberStyle style);
/// Always rounds, whatever `style` says.
std::optional<float> ParseFloat(Text text, NumberStyle style);

/// `true` and `false` in any letter case; with `abbreviations` also t, yes, y, 1 and their
/// opposites.
std::optional<bool> ParseBool(Text text, bool abbreviations);

/// The fast path for nearly every number, which all styles read alike: an optional minus and up to
/// 15 digits, with no leading zero and an optional decimal separator.
struct ShortNumber {
  static constexpr size_t kMaxDigits = 15;
  static constexpr auto kPowersOfTen = [] {
    std::array<int64_t, Type::kShortDecimalDigits + 1> powers{1};
    for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
    return powers;
  }();

  int64_t digits = 0;
  int scale = 0;
  bool negative = false;

  /// Returns false for any other text, which may still be a number.
  bool Parse(Text text, char decimal_separator) {
    const char* at = text.data();
    const char* const end = at + text.size();
    negative = at != end && *at == '-';
    if (negative) ++at;
    if (at == end || static_cast<size_t>(end - at) > kMaxDigits) return false;
    const char* const first = at;
    for (; at != end && IsDigit(*at); ++at) digits = (digits * 10) + (*at - '0');
    if (at == first || (*first == '0' && at - first > 1)) return false;
    if (at == end) return true;
    if (*at != decimal_separator) return false;
    ++at;
    scale = static_cast<int>(end - at);
    for (; at != end && IsDigit(*at); ++at) digits = (digits * 10) + (*at - '0');
    return at == end && scale > 0;
  }

  double ToDouble() const {
    // Both are exact as doubles, so the quotient is rounded correctly.
    const double value = static_cast<double>(digits) / static_cast<double>(kPowersOfTen[scale]);
    return negative ? -value : value;
  }

  /// Whether Scaled can give the number with `decimals` decimals.
  bool Scales(int decimals) const {
    return static_cast<size_t>(decimals - scale) < kPowersOfTen.size();
  }
  Int128 Scaled(int decimals) const {
    return Int128{negative ? -digits : digits} * kPowersOfTen[decimals - scale];
  }
};

}  // namespace tammar::internal

// Reads numbers from text without changing them: what would be rounded or cut is refused.
#pragma once

#include <optional>
#include <string_view>

#include "core/type.h"
#include "io/text/text_file.h"

namespace tammar::internal {

struct NumberStyle {
  char decimal_mark = '.';
  /// Whether the other mark, or a space, may stand between thousands.
  bool grouped = false;
  /// Whether a plus sign or a leading zero may be dropped, 12.0 is an integer, and (5) and 5-
  /// are negative.
  bool lenient = false;
};

/// The number times 10 to the power of `scale`, if that is whole.
std::optional<Int128> ParseExact(std::string_view text, int scale, NumberStyle style);

/// Unless `style` is lenient, a whole number from 2^53 on is refused: it may be an id. So is
/// a number with digits that a double would lose.
std::optional<double> ParseDouble(std::string_view text, NumberStyle style);

/// Nearly every number in a file: an optional minus and up to 15 digits, without a leading zero,
/// and with an optional decimal mark among them.
struct ShortNumber {
  static constexpr size_t kMaxDigits = 15;

  int64_t digits = 0;
  int scale = 0;
  bool negative = false;

  /// False for any other text, which may still be a number.
  bool Parse(std::string_view text, char decimal_mark) {
    const char* at = text.data();
    const char* const end = at + text.size();
    negative = at != end && *at == '-';
    at += negative ? 1 : 0;
    if (at == end || static_cast<size_t>(end - at) > kMaxDigits) return false;
    const char* const first = at;
    for (; at != end && IsDigit(*at); ++at) digits = (digits * 10) + (*at - '0');
    if (at == first || (*first == '0' && at - first > 1)) return false;
    if (at == end) return true;
    if (*at++ != decimal_mark) return false;
    scale = static_cast<int>(end - at);
    for (; at != end && IsDigit(*at); ++at) digits = (digits * 10) + (*at - '0');
    return at == end && scale > 0;
  }
};

}  // namespace tammar::internal

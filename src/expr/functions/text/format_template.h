// The templates of printf, with C's percent codes, and of format, with Python's braces.
#pragma once

#include <optional>
#include <vector>

#include "expr/text.h"

namespace tammar::internal {

/// The largest width or precision.
inline constexpr int64_t kMaxFormatWidth = 65'535;

/// How one value is written.
struct FormatSpec {
  std::string fill = " ";
  char align = 0;  ///< One of < > ^, or = for between the sign and the digits.
  char sign = 0;   ///< What a number that is not negative starts with.
  char thousands = 0;
  bool is_alternate = false;  ///< The # flag: show the base, or always a decimal point.
  bool is_unsigned = false;   ///< A negative number is written in two's complement.
  int64_t width = 0;
  std::optional<int64_t> precision;
  char code = 0;
};

/// Literal text, then perhaps one argument. Arguments count from 0.
struct FormatSlot {
  std::string before;
  std::optional<size_t> argument;
  std::optional<size_t> width_argument;
  std::optional<size_t> precision_argument;
  FormatSpec spec;
};

/// Only the last slot has no argument. Throws a query error for a malformed template.
std::vector<FormatSlot> ParseFormatTemplate(Text text, bool has_braces);

}  // namespace tammar::internal

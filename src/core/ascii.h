// Letter case for SQL's names and keywords, which ignore it only in ASCII.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace tammar::internal {

/// Returns `text` with A to Z in lower case. Unlike std::tolower, it ignores the locale.
inline std::string AsciiLower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

/// Only ASCII letters have a case.
inline bool EqualsIgnoringCase(std::string_view a, std::string_view b) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  return std::ranges::equal(a, b, {}, lower, lower);
}

}  // namespace tammar::internal

// Letter case for SQL's names and keywords, which ignore it only in ASCII.
#pragma once

#include <string>
#include <string_view>

namespace tammar::internal {

/// Returns `text` with A to Z in lower case. Unlike std::tolower, it ignores the locale.
inline std::string AsciiLower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

}  // namespace tammar::internal

#pragma once

#include <string_view>

namespace tammar::internal {

/// As ==, in a time that does not tell how much of a guess was right.
inline bool MatchesSecret(std::string_view given, std::string_view secret) {
  if (given.size() != secret.size()) return false;
  int differences = 0;
  for (size_t i = 0; i < given.size(); ++i) differences |= given[i] ^ secret[i];
  return differences == 0;
}

}  // namespace tammar::internal

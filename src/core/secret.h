#pragma once

#include <string_view>

namespace tammar::internal {

/// Compares in constant time, so that timing does not reveal how much of a guess was right.
inline bool MatchesSecret(std::string_view given, std::string_view secret) {
  if (given.size() != secret.size()) return false;
  int differences = 0;
  for (size_t i = 0; i < given.size(); ++i) differences |= given[i] ^ secret[i];
  return differences == 0;
}

}  // namespace tammar::internal

// The patterns of GLOB: * for any text, ? for any character, and [a-z] or [!a-z] for one of a set.
#include "expr/functions/text/families.h"
#include "expr/functions/text/graphemes.h"

namespace tammar::internal {
namespace {

uint32_t TakeCode(Text& text) { return DecodeCharacter(TakeCharacter(text)); }

// Consumes a set after its opening bracket. One that is not closed holds nothing.
bool TakeSetWith(Text& pattern, uint32_t code) {
  const bool is_negated = pattern.starts_with('!');
  pattern.remove_prefix(is_negated ? 1 : 0);
  bool is_member = false;
  for (bool is_first = true; !pattern.empty(); is_first = false) {
    const uint32_t first = TakeCode(pattern);
    if (first == ']' && !is_first) return is_member != is_negated;
    uint32_t last = first;
    if (pattern.size() > 1 && pattern[0] == '-' && pattern[1] != ']') {
      pattern.remove_prefix(1);
      last = TakeCode(pattern);
    }
    is_member |= code >= first && code <= last;
  }
  return false;
}

// Consumes the part of the pattern that stands for one character, and says whether `code` suits it.
bool TakeGlobItem(Text& pattern, uint32_t code) {
  const uint32_t item = TakeCode(pattern);
  if (item == '[') return TakeSetWith(pattern, code);
  if (item == '\\') return !pattern.empty() && TakeCode(pattern) == code;
  return item == '?' || item == code;
}

// After a mismatch, only the last star need take more of the text.
bool MatchesGlob(Text text, Text pattern) {
  std::optional<Text> after_star;
  Text unstarred;
  while (!text.empty()) {
    if (pattern.starts_with('*')) {
      pattern.remove_prefix(1);
      after_star = pattern;
      unstarred = text;
      continue;
    }
    if (!pattern.empty()) {
      const uint32_t code = TakeCode(text);
      if (TakeGlobItem(pattern, code)) continue;
    }
    if (!after_star) return false;
    TakeCharacter(unstarred);
    text = unstarred;
    pattern = *after_star;
  }
  return pattern.find_first_not_of('*') == Text::npos;
}

}  // namespace

void AddGlob(Registry& registry) {
  registry.AddRows("glob", {TypeId::kString, TypeId::kString}, TypeId::kBool,
                   [](Text text, Text pattern) { return MatchesGlob(text, pattern); });
}

}  // namespace tammar::internal

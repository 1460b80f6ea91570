// Parses the text of a row pattern into a tree.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tammar::internal::pattern {

struct Syntax {
  enum class Kind : uint8_t {
    kVariable,
    kStart,
    kEnd,
    kSequence,  ///< Without children, the empty pattern.
    kChoice,
    kPermutation,
    kExclusion,
    kRepetition,
  };
  static constexpr int kMaxDepth = 64;
  static constexpr size_t kMaxCharacters = 100'000;
  static constexpr uint32_t kUnbounded = UINT32_MAX;

  Kind kind = Kind::kSequence;
  std::vector<Syntax> children;
  uint32_t variable = 0;
  uint32_t least = 0;
  uint32_t most = kUnbounded;
  bool is_greedy = true;
  bool can_be_empty = true;
};

/// Appends the pattern's variables to `variables`, in the order in which they first appear. A name
/// is taken as it is written, with or without double quotes. Throws a query error for wrong text,
/// and for text past the limits above.
Syntax ParsePattern(std::string_view text, std::vector<std::string>& variables);

}  // namespace tammar::internal::pattern

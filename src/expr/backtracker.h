// Finds the groups of everyday regular expressions in ASCII text.
//
// RE2 tells quickly whether a text matches, but takes several times as long to say where the groups
// are. Plain backtracking is faster on the short texts and simple patterns that most queries have.
// Its worst case is exponential, so it gives up after a number of steps that is linear in the text,
// and leaves that text to RE2. Both prefer the same match: the leftmost, and of those the first by
// the order of the alternatives.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "expr/text.h"

namespace tammar::internal {

/// A compiled pattern: a short program of steps, which a Search runs. Immutable. For example,
/// `a+(b|c)` becomes:
///
///   0 run of a, at least 1     3 run of b       6 save end of group 1
///   1 save start of group 1    4 jump to 6      7 accept
///   2 fork to 5                5 run of c
class Backtracker {
 public:
  enum class Outcome : uint8_t { kMatch, kNoMatch, kGaveUp };
  class Search;
  using Words = std::vector<std::string>;

  /// `pattern` must be valid for RE2. Returns nullopt if it has syntax that this class does not
  /// know, or if it repeats something that may be empty, which engines handle differently.
  static std::optional<Backtracker> Compile(Text pattern);

  bool may_match_empty() const { return may_match_empty_; }
  /// Returns lists of words such that every match contains at least one word of each list. A
  /// pattern that is anchored at the start gives none, because it rejects a text sooner than a
  /// search for words could.
  std::vector<Words> RequiredWords() const;

 private:
  friend class BacktrackerCompiler;
  using ByteSet = std::array<bool, 128>;
  struct Step {
    enum class Kind : uint8_t {
      kRun,   ///< From `least` to `most` bytes of `set`.
      kFork,  ///< Tries both the next step and `target`, the next step first if it is greedy.
      kJump,
      kSave,  ///< Records the position as bound `target`. Group g has the bounds 2g and 2g + 1.
      kBegin,
      kEnd,
      kBoundary,
      kNoBoundary,
      kAccept,
    };
    Kind kind;
    bool is_greedy = true;
    int target = 0;  ///< For forks and jumps, it is relative to this step.
    uint32_t least = 1;
    uint32_t most = 1;
    ByteSet set{};
    /// If not 0, the step takes just this byte.
    char literal = 0;
  };

  std::vector<Words> RequiredWords(size_t begin, size_t end) const;

  std::vector<Step> steps_;
  size_t groups_ = 1;
  ByteSet first_bytes_{};
  bool may_match_empty_ = false;
};

/// Runs a program on one text after another, and reuses its memory between them. Not thread-safe.
class Backtracker::Search {
 public:
  /// `program` must outlive this object.
  explicit Search(const Backtracker& program) : program_(program), bounds_(2 * program.groups_) {}

  /// Starts on a new text. Returns false if it is not ASCII, and must then not be searched.
  bool Open(Text text);
  /// Looks for a match that begins at `from` or later. All calls for one text share one budget of
  /// steps.
  Outcome Find(size_t from);
  /// Returns a group of the last match. Its data() is null if the group took no part in the match.
  Text Group(size_t group) const;

 private:
  // An entry of the backtracking stack: an alternative that is yet to be tried, or a group's bound
  // to restore.
  struct Choice {
    const Step* step;
    const char* at;
    const char* limit;
  };

  bool MatchAt(const char* at);
  bool IsBoundary(const char* at) const;
  bool TakeRun(const Step* step, const char*& at);
  bool Backtrack(const Step*& step, const char*& at);

  const Backtracker& program_;
  Text text_;
  ptrdiff_t steps_left_ = 0;
  std::vector<const char*> bounds_;
  std::vector<Choice> choices_;
};

}  // namespace tammar::internal

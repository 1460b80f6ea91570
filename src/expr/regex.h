// Regular expressions in RE2's syntax, with DuckDB's semantics.
//
// Patterns run in RE2, which is reached through Arrow's compute functions, or in a Backtracker
// where that is faster. Arrow's functions offer less than SQL needs, so Regex fills the gaps:
//
//   - Arrow extracts only named groups, so each group gets a name: (a)(b) -> (?P<g1>a)(?P<g2>b).
//   - Arrow has no option for a dot that matches a newline, so options become flags: (?is:...).
//   - To replace only the first match, Arrow matches again without the text around it, which fails
//     for a pattern such as a\B. That replacement is therefore built on Locate.
//
// Calling RE2 directly would need none of this. But the copy of RE2 inside Arrow is no part of
// Arrow's interface, and comes without its own headers or those of Abseil, on which the layout of
// its classes depends. A copy of our own would make every build download and compile both
// libraries. std::regex has another syntax, does not know UTF-8, and can take exponential time.
#pragma once

#include <array>

#include "core/column.h"
#include "expr/backtracker.h"

namespace tammar::internal {

/// Returns a pattern that matches exactly `text`.
std::string EscapeRegex(Text text);

/// Where the first match in each text of a column lies.
class FirstMatches {
 public:
  /// Whether the text of `row` has a match.
  bool Found(size_t row) const { return groups_[row * count_].data() != nullptr; }
  /// Returns a view into the text. It is empty if the group took no part in the match, or was not
  /// asked for.
  Text Group(size_t row, size_t group) const {
    return group < count_ ? groups_[row * count_ + group] : Text();
  }

 private:
  friend class Regex;

  Column texts_;
  size_t count_ = 1;
  std::vector<Text> groups_;  // `count_` for each row.
};

/// Appends `replacement`, in which a backslash and a digit stand for what `group` gives.
template <class GroupAt>
void AppendReplacement(Text replacement, const GroupAt& group, std::string& out) {
  for (size_t i = 0; i < replacement.size(); ++i) {
    const bool is_escape = replacement[i] == '\\';
    i += is_escape ? 1 : 0;
    if (is_escape && replacement[i] != '\\') {
      out += group(replacement[i] - '0');
    } else {
      out += replacement[i];
    }
  }
}

/// Measures a replacement, so that the size of a result is known before it is built.
struct ReplacementSize {
  explicit ReplacementSize(Text replacement);

  size_t literal_bytes = 0;
  /// How often the replacement refers to each group.
  std::array<size_t, 10> group_uses{};
};

/// A compiled pattern. Everyday patterns on ASCII text run in a Backtracker, which finds groups
/// faster, and everything else runs in RE2. Group 0 is the whole match. Immutable.
class Regex {
 public:
  /// `options` has DuckDB's letters. A function handles those that only it knows, through
  /// HasOption. Throws a query error if either argument is invalid.
  Regex(const std::string& pattern, Text options);

  size_t group_count() const { return groups_.size(); }
  bool HasOption(char letter) const { return options_.find(letter) != Text::npos; }
  /// Whether the group matches the empty string.
  bool MayBeEmpty(size_t group) const;

  /// Tests whether the pattern matches anywhere in each text, or with `whole`, all of it.
  Column Matches(const Column& text, bool whole) const;
  /// Whether each text is one character, a match, and then `after` characters.
  Column MatchesBetween(const Column& text, int after) const;
  /// Finds the first match in each text, with its groups from 0 up to `count`, as far as the
  /// pattern has them.
  FirstMatches Locate(const Column& text, size_t count) const;
  /// In a replacement, a backslash and a digit stand for a group. Throws a query error for another
  /// escape, and for a group that the pattern lacks.
  void CheckReplacement(const std::string& replacement) const;
  /// `replacement` must have passed CheckReplacement. Throws a resources error for a result past
  /// the size limit, without building it.
  Column ReplaceAll(const Column& text, const std::string& replacement) const;

 private:
  void AppendWithNamedGroups(Text rest);
  void LocateWithArrow(const IndicesPtr& rows, FirstMatches& matches) const;
  Column ReplaceByBacktracking(const Column& text, const std::string& replacement) const;
  /// `text` must have one row.
  void CheckReplacedSize(const Column& text, const ReplacementSize& size) const;

  std::string pattern_;
  // The pattern inside each capturing group.
  std::vector<std::string> groups_;
  std::string options_;
  // This is null if the Backtracker does not support the pattern.
  std::shared_ptr<const Backtracker> backtracker_;
  std::vector<Backtracker::Words> required_words_;
};

}  // namespace tammar::internal

#pragma once

#include <array>

#include "core/column.h"
#include "expr/text.h"

namespace tammar::internal {

/// A pattern that matches just `text`.
std::string EscapeRegex(Text text);

/// Where the first match in each text of a column lies.
class FirstMatches {
 public:
  /// Whether the text of `row` has a match.
  bool Found(size_t row) const { return groups_[0].spans.IsValid(row); }
  /// Points into the text. Empty if the group took no part, or was not asked for.
  Text Group(size_t row, size_t group) const;

 private:
  friend class Regex;
  struct Spans {
    Column spans;
    Column numbers;  // An offset and a size for each row.
  };

  Column texts_;
  std::vector<Spans> groups_;
};

/// What a replacement puts in place of one match.
struct ReplacementSize {
  explicit ReplacementSize(Text replacement);

  size_t literal_bytes = 0;
  /// How often each group is named.
  std::array<size_t, 10> group_uses{};
};

/// A regular expression in RE2's syntax, run by Arrow. Group 0 is the whole match. Immutable.
class Regex {
 public:
  /// `options` has DuckDB's letters. Those that only one function knows are left to it.
  /// Throws a query error if either argument is invalid.
  Regex(const std::string& pattern, Text options);

  size_t group_count() const { return groups_.size(); }
  bool HasOption(char letter) const { return options_.find(letter) != Text::npos; }
  /// Whether the group matches the empty string.
  bool MayBeEmpty(size_t group) const;

  /// Anywhere, or the `whole` text.
  Column Matches(const Column& text, bool whole) const;
  /// Whether each text is one character, a match, and then `after` characters.
  Column MatchesBetween(const Column& text, int after) const;
  /// With the first `count` groups, from 0, as far as there are any.
  FirstMatches Locate(const Column& text, size_t count) const;
  /// In `replacement`, a backslash and a digit stand for a group. Throws a resources error for a
  /// result past the limit, without building it.
  Column ReplaceAll(const Column& text, const std::string& replacement) const;

 private:
  void AppendWithNamedGroups(Text rest);
  /// For a column of one text.
  void CheckReplacedSize(const Column& text, const ReplacementSize& size) const;

  std::string pattern_;
  std::vector<std::string> groups_;
  std::string options_;
};

}  // namespace tammar::internal

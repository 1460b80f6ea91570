// Every match of a regular expression in a text, from left to right. As in DuckDB and Python, an
// empty match may directly follow another.
#pragma once

#include "expr/regex.h"

namespace tammar::internal {

class AllMatches;

/// Immutable.
class MatchFinder {
 public:
  /// Throws a query error unless `groups` are from 1 to 9.
  MatchFinder(Regex regex, std::vector<size_t> groups);

  /// This finder must outlive the result.
  AllMatches FindIn(const Column& texts) const;

 private:
  friend class AllMatches;

  /// Whether the empty string matches before the byte `at`, which is not the first.
  bool MatchesEmptyAt(Text text, size_t at) const;

  Regex regex_;
  std::vector<size_t> groups_;
  std::vector<bool> may_be_empty_;  // Of each of `groups_`.
  std::vector<bool> empty_places_;  // By the kinds of character that follow and precede.
};

class AllMatches {
 public:
  /// For each match in a text that is not null: the match, which points into the text, and then the
  /// finder's groups. One that took no part is a view without data. Valid until the next call.
  std::span<const Text> Of(size_t row);

 private:
  friend class MatchFinder;
  AllMatches(const MatchFinder& finder, Column texts, Column marked)
      : finder_(finder), texts_(std::move(texts)), marked_(std::move(marked)) {}

  void Append(Text match, std::span<const Text> groups);

  const MatchFinder& finder_;
  Column texts_;
  Column marked_;
  std::vector<Text> pieces_;
  std::vector<Text> found_;
};

}  // namespace tammar::internal

// Every match of a regular expression in a text, from left to right. As in DuckDB and Python, an
// empty match may directly follow another.
#pragma once

#include "expr/regex.h"

namespace tammar::internal {

class AllMatches;

/// Finds all matches of one pattern, with some of its groups. Immutable.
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
  // Whether each of `groups_` can match the empty string.
  std::vector<bool> may_be_empty_;
  // Whether the empty string matches between two characters, by their kinds.
  std::vector<bool> empty_places_;
};

/// The matches in one column. Not thread-safe.
class AllMatches {
 public:
  /// For each match in a text that is not null: the match, which points into the text, and then the
  /// finder's groups. One that took no part is a view without data. Valid until the next call.
  std::span<const Text> Of(size_t row);

 private:
  friend class MatchFinder;
  AllMatches(const MatchFinder& finder, Column texts, Column delimited)
      : finder_(finder), texts_(std::move(texts)), delimited_(std::move(delimited)) {}

  void Append(Text match, std::span<const Text> groups);

  const MatchFinder& finder_;
  Column texts_;
  Column delimited_;
  std::vector<Text> fields_;
  std::vector<Text> found_;
};

}  // namespace tammar::internal

#pragma once

#include "core/column.h"
#include "expr/text.h"

namespace tammar::internal {

/// A pattern that matches just `text`.
std::string EscapeRegex(Text text);

/// A regular expression in RE2's syntax, run by Arrow. Group 0 is the whole match. Immutable.
class Regex {
 public:
  /// `options` has DuckDB's letters. Throws a query error if either argument is invalid.
  Regex(const std::string& pattern, Text options);

  size_t group_count() const { return groups_.size(); }
  bool is_global() const { return is_global_; }
  /// Whether the group matches the empty string.
  bool MayBeEmpty(size_t group) const;

  /// Anywhere, or the `whole` text.
  Column Matches(const Column& text, bool whole) const;
  /// A struct of the text before the first match, each group from 0, and the text after the match;
  /// null if there is none.
  Column Dissect(const Column& text) const;
  /// In `replacement`, a backslash and a digit stand for a group.
  Column ReplaceAll(const Column& text, const std::string& replacement) const;

 private:
  void AppendWithNamedGroups(Text rest);

  std::string pattern_;
  std::vector<std::string> groups_;
  bool is_global_ = false;
};

}  // namespace tammar::internal

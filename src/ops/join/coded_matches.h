// Probes a join table by dictionary code.
#pragma once

#include <optional>

#include "ops/join/join_index.h"

namespace tammar::internal {

/// Looks up each entry of a probe key's dictionary once, instead of each row. Not thread-safe.
class CodedMatches {
 public:
  /// Returns the match of each row that has one, ascending by probe row. `key` is in comparable
  /// form, and is the only key of `index`.
  ///
  /// Returns nothing if `key` has no dictionary, if too few rows have used the dictionary to repay
  /// the work, or if an entry has several matches. The caller then probes row by row.
  std::optional<RowPairs> Find(const Column& key, const JoinIndex& index);

 private:
  // Fills `matches_`. Returns false if an entry may have more than one match.
  bool LookUpEntries(const VectorPtr& entries, const JoinIndex& index);

  std::weak_ptr<const Vector> dictionary_;
  std::weak_ptr<const Vector> build_keys_;
  size_t rows_seen_ = 0;
  std::optional<bool> is_usable_;  // Unset until the entries have been looked up.
  std::vector<uint32_t> matches_;  // By entry: a build row, or kNoRow.
};

}  // namespace tammar::internal

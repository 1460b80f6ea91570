#pragma once

#include <optional>

#include "ops/join/join_index.h"

namespace tammar::internal {

/// Joins on dictionary codes: looks up each entry of a key's dictionary once, instead of each row.
/// Not thread-safe.
class CodedMatches {
 public:
  /// The match of each row that has one, ascending by probe row. Nothing if `key` has no
  /// dictionary, if too few rows have used that to repay the work, or if an entry has several
  /// matches. `key` is comparable, and the only key of `index`.
  std::optional<RowPairs> Find(const Column& key, const JoinIndex& index);

 private:
  bool LookUpEntries(const VectorPtr& entries, const JoinIndex& index);

  std::weak_ptr<const Vector> dictionary_;
  std::weak_ptr<const Vector> build_keys_;
  size_t rows_seen_ = 0;
  std::optional<bool> has_matches_;  // Unset until the entries have been looked up.
  std::vector<uint32_t> matches_;    // By entry: a build row, or kNoRow.
};

}  // namespace tammar::internal

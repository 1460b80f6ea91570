#pragma once

#include "core/batch.h"

namespace tammar::internal {

/// Holds batches whole, so that their rows can be remembered without being copied, and now and then
/// drops the rows that nothing refers to. Not thread-safe.
class RowStore {
 public:
  /// A row. That of a batch's first row plus `n` refers to its row `n`.
  using Ref = uint64_t;
  /// A row of nulls.
  static constexpr Ref kNulls = 0;

  explicit RowStore(const SchemaPtr& schema);

  /// Returns the first row.
  Ref Add(Batch batch);
  /// A copy of these rows.
  Batch Gather(std::span<const Ref> refs) const;
  /// Whether so much more than `refs` rows is held that Keep is worth its time.
  bool IsWasteful(size_t refs, size_t batch_rows) const;
  /// Drops all other rows, and changes `refs` to match.
  void Keep(std::span<Ref> refs);
  size_t bytes() const { return bytes_; }

 private:
  std::vector<Batch> batches_;
  size_t rows_ = 0;
  size_t bytes_ = 0;
  size_t kept_bytes_ = 0;
};

}  // namespace tammar::internal

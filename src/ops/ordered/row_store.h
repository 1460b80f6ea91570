// Keeps the rows that a streaming operator remembers for its keys.
#pragma once

#include "core/batch.h"

namespace tammar::internal {

/// Holds whole batches, so that a row can be remembered by a reference, without a copy. The owner
/// calls Keep now and then to drop the rows that it no longer refers to. Not thread-safe.
class RowStore {
 public:
  /// Refers to a row. The reference to a batch's first row, plus n, refers to its row n.
  using Ref = uint64_t;
  /// A row of nulls.
  static constexpr Ref kNulls = 0;

  explicit RowStore(const SchemaPtr& schema);

  /// Keeps `batch`, and returns the reference to its first row.
  Ref Add(Batch batch);
  /// Returns a copy of these rows.
  Batch Gather(std::span<const Ref> refs) const;
  /// Whether it holds so many more than `refs` rows that Keep is worth its time.
  bool IsWasteful(size_t refs, size_t batch_rows) const;
  /// Drops all rows but those of `refs`, and updates `refs` to match.
  void Keep(std::span<Ref> refs);
  size_t bytes() const { return bytes_; }

 private:
  std::vector<Batch> batches_;
  size_t rows_ = 0;
  size_t bytes_ = 0;
  size_t kept_bytes_ = 0;
};

}  // namespace tammar::internal

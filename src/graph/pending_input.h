#pragma once

#include "core/batch.h"

namespace tammar::internal {

/// About the size of an average row, from a few of them. It is a function of the values alone.
size_t RowBytes(const Batch& batch);

/// Hands out a batch in pieces, so that no step is long and no piece has many more than
/// kBatchBytes, however large the batch. Not thread-safe.
class PendingInput {
 public:
  void Set(Batch batch);
  bool has_rows() const { return taken_ < batch_.rows; }
  /// A batch without rows comes out as it is.
  Batch Take(size_t max_rows = size_t{1} << 14);

 private:
  Batch batch_;
  size_t taken_ = 0;
  size_t rows_in_piece_ = 0;
};

}  // namespace tammar::internal

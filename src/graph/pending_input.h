#pragma once

#include "core/batch.h"

namespace tammar::internal {

/// Estimates the size of an average row from a few of them. The result depends on the values alone,
/// so a replay gets the same.
size_t RowBytes(const Batch& batch);

/// Hands out a batch in slices, so that no call takes long and no slice is much larger than
/// kBatchBytes, however large the batch. Not thread-safe.
class PendingInput {
 public:
  void Set(Batch batch);
  bool has_rows() const { return taken_ < batch_.rows; }
  /// Returns the next slice. A batch without rows comes out as it is.
  Batch Take(size_t max_rows = size_t{1} << 14);

 private:
  Batch batch_;
  size_t taken_ = 0;
  size_t slice_rows_ = 0;
};

}  // namespace tammar::internal

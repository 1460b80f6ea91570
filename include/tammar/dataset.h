#pragma once

#include "tammar/forward.h"

namespace tammar {

/// Rows that a run has stored. Cheap to copy, and thread-safe.
class Dataset {
 public:
  /// Has no columns if the producer never told any. Throws a query error until the run that fills
  /// this dataset has succeeded.
  ArrowTable ToArrow() const;

 private:
  friend internal::Access;
  explicit Dataset(std::shared_ptr<const internal::StoredRows> rows) : impl_(std::move(rows)) {}

  std::shared_ptr<const internal::StoredRows> impl_;
};

}  // namespace tammar

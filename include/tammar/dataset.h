#pragma once

#include "tammar/forward.h"

namespace tammar {

/// Rows that a run has stored. Cheap to copy, and thread-safe.
class Dataset {
 public:
  // These throw a query error until the run that fills this dataset has succeeded.
  /// Has no columns if the producer never told any. Rows that are on workers are fetched.
  ArrowTable ToArrow() const;
  Names columns() const;
  size_t rows() const;

 private:
  friend internal::Access;
  explicit Dataset(std::shared_ptr<internal::StoredRows> rows) : impl_(std::move(rows)) {}

  std::shared_ptr<internal::StoredRows> impl_;
};

}  // namespace tammar

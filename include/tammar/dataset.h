#pragma once

#include "tammar/forward.h"

namespace tammar {

/// Rows that a run has stored. Cheap to copy, and thread-safe.
class Dataset {
 public:
  /// Returns the rows, and fetches those that are on workers. The table has no columns if the
  /// producer never emitted or declared any.
  ArrowTable ToArrow() const;
  Names columns() const;
  size_t rows() const;

 private:
  friend internal::Access;
  explicit Dataset(std::shared_ptr<internal::StoredRows> rows) : impl_(std::move(rows)) {}

  std::shared_ptr<internal::StoredRows> impl_;
};

}  // namespace tammar

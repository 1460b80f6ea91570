// Builds a stored table from batches and other stored tables, as a recursion does round by round.
#pragma once

#include "api/execution.h"
#include "core/builder.h"

namespace tammar::internal {

/// Small additions are merged into larger segments. On a cluster, only the last few rows stay in
/// this process. Not thread-safe.
class TableBuilder {
 public:
  /// `execution` must outlive it.
  TableBuilder(SchemaPtr schema, Execution& execution)
      : execution_(execution), open_(std::move(schema)) {}

  size_t rows() const { return rows_; }
  void Add(const Batch& batch);
  void Add(const StoredTablePtr& table);
  /// Returns all rows so far. More may be added afterwards.
  StoredTablePtr Table();

 private:
  StoredTablePtr Hold(Batch batch) const;
  void Seal();

  Execution& execution_;
  std::vector<StoredTablePtr> sealed_;
  BatchBuilder open_;
  size_t rows_ = 0;
};

/// Returns the same rows, ready to be scanned. On a cluster, that means moving them to the workers
/// if there are too many in this process.
StoredTablePtr Placed(const StoredTablePtr& table, Execution& execution);

}  // namespace tammar::internal

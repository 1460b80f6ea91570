#pragma once

#include "api/execution.h"
#include "core/builder.h"

namespace tammar::internal {

/// Gathers rows into a stored table. Small additions share segments. On a cluster, only the last
/// few rows stay in this process. Not thread-safe.
class TableBuilder {
 public:
  /// `execution` outlives it.
  TableBuilder(SchemaPtr schema, Execution& execution)
      : execution_(execution), open_(std::move(schema)) {}

  size_t rows() const { return rows_; }
  void Add(const Batch& batch);
  void Add(const StoredTablePtr& table);
  /// All rows so far. More may be added.
  StoredTablePtr Table();

 private:
  StoredTablePtr Hold(Batch batch) const;
  void Seal();

  Execution& execution_;
  std::vector<StoredTablePtr> sealed_;
  BatchBuilder open_;
  size_t rows_ = 0;
};

/// The same rows, fit to be read by a plan: on a cluster, not too many of them in this process.
StoredTablePtr Placed(const StoredTablePtr& table, Execution& execution);

}  // namespace tammar::internal

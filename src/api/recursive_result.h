// Accumulates a recursion's result, with the semantics of UNION ALL, UNION or USING KEY.
#pragma once

#include "api/execution.h"

namespace tammar::internal {

/// Not thread-safe.
class RecursiveResult {
 public:
  virtual ~RecursiveResult() = default;

  /// `recursion` must be a RecursiveNode, and `execution` must outlive the result.
  static std::unique_ptr<RecursiveResult> For(const PlanPtr& recursion, Execution& execution);

  /// Adds the rows that a round has found, and returns those that the next round works on.
  virtual StoredTablePtr Add(const StoredTablePtr& found) = 0;
  /// The result so far.
  virtual StoredTablePtr Table() = 0;
};

}  // namespace tammar::internal

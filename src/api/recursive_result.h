// What a recursion keeps of its rounds.
#pragma once

#include "api/execution.h"

namespace tammar::internal {

/// Not thread-safe.
class RecursiveResult {
 public:
  virtual ~RecursiveResult() = default;

  /// For a plan whose node is a RecursiveNode. `execution` outlives the result.
  static std::unique_ptr<RecursiveResult> For(const PlanPtr& recursion, Execution& execution);

  /// Takes what a round has found, and gives the rows that the next one works on.
  virtual StoredTablePtr Add(const StoredTablePtr& found) = 0;
  /// The result so far.
  virtual StoredTablePtr Table() = 0;
};

}  // namespace tammar::internal

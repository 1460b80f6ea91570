// Computes one round of a recursion from the round before.
#pragma once

#include "api/execution.h"

namespace tammar::internal {

/// As a rule, each round is a query of its own, which is planned for the rows that it has and uses
/// all threads and workers. In a long series of small rounds, that overhead would exceed the work.
/// Such rounds repeat one compiled graph in this process, whose joins keep their indexes between
/// rounds. Not thread-safe.
class RecursiveStep {
 public:
  /// Each input of `step` that does not vary must be a scan of a whole stored table. `execution`
  /// must outlive this.
  RecursiveStep(RecursiveNode node, PlanPtr step, Execution& execution);
  ~RecursiveStep();

  bool reads_result() const { return reads_result_; }
  /// `result` may be null unless the step reads it.
  StoredTablePtr Run(const StoredTablePtr& working, const StoredTablePtr& result);

 private:
  class CurrentRows;

  bool CanRunHere() const;
  void CompileHere();
  PlanPtr WithLookups(const PlanPtr& step);
  // Returns the join as lookups in an index of `stored`, or null if that cannot be indexed.
  PlanPtr Lookup(const JoinNode& join, const PlanPtr& varying, const PlanPtr& stored);

  const RecursiveNode node_;
  const PlanPtr step_;
  Execution& execution_;
  bool reads_result_ = false;
  size_t small_rounds_ = 0;

  MemoryMeter meter_;
  Reservation indexes_;
  std::shared_ptr<CurrentRows> working_;
  std::shared_ptr<CurrentRows> result_;
  std::optional<LocalStore> repeated_;
};

}  // namespace tammar::internal

#pragma once

#include "physical/operators.h"
#include "plan/estimate.h"

namespace tammar::internal {

/// What the planners of all kinds of node share for one query. Each asks here for its inputs' rows,
/// in the form that it can take. Not thread-safe.
class Planning {
 public:
  using PlanNode = std::function<PhysicalPtr(const PlanPtr&, Planning&)>;

  /// `plan_node` is called once for each node of `root`. `settings` outlives this.
  Planning(const PlanPtr& root, const Settings& settings, int shards, bool is_for_workers,
           PlanNode plan_node)
      : settings_(settings),
        parallelism_{shards, settings.threads},
        is_for_workers_(is_for_workers),
        plan_node_(std::move(plan_node)),
        shared_(SharedNodes(root)) {}

  const Settings& settings() const { return settings_; }
  Parallelism parallelism() const { return parallelism_; }
  bool is_for_workers() const { return is_for_workers_; }
  bool IsShared(const PlanPtr& plan) const { return shared_.contains(plan.get()); }
  Estimator& estimator() { return estimator_; }
  double EstimatedRows(const PlanPtr& plan) { return estimator_.Of(plan).rows; }

  /// The rows as their node leaves them: perhaps with marks, and perhaps in sorted ranges.
  PhysicalPtr AsTheyAre(const PlanPtr& plan);
  /// Rows that have an order either have marks, or are on one channel.
  PhysicalPtr Ordered(const PlanPtr& plan);
  /// Without marks. Sorted rows are still on one channel, as `list(x)` over a sorted subquery
  /// needs.
  PhysicalPtr Unmarked(const PlanPtr& plan);
  /// Without marks. Rows that have an order are on one channel, in it.
  PhysicalPtr InSequence(const PlanPtr& plan);
  /// With marks, for a plan that has an order. With `needs_positions`, the positions ascend
  /// strictly by themselves.
  PhysicalPtr Marked(const PlanPtr& plan, bool needs_positions = false);

 private:
  const Settings& settings_;
  const Parallelism parallelism_;
  const bool is_for_workers_;
  const PlanNode plan_node_;
  const PlanSet shared_;
  std::unordered_map<const Plan*, PhysicalPtr> planned_;
  Estimator estimator_;
};

/// An exchange whose consumer gets rows with marks in order, and does not see the marks.
PhysicalPtr HidingMarks(PhysicalPtr exchange);

/// Rows with marks on one channel, in order and without them. Other rows stay as they are.
PhysicalPtr Sequenced(const PhysicalPtr& rows);

}  // namespace tammar::internal

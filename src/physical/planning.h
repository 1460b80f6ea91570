#pragma once

#include "physical/operators.h"
#include "plan/estimate.h"

namespace tammar::internal {

/// The state that the planners of all kinds of node share for one query. Each asks it for its
/// inputs' rows, in the form that its operator can take. A logical node is planned once, however
/// often it is asked for. Not thread-safe.
class Planning {
 public:
  using PlanNode = std::function<PhysicalPtr(const PlanPtr&, Planning&)>;

  /// `plan_node` is called once for each node of `root`. `settings` outlives this.
  Planning(const PlanPtr& root, const Settings& settings, size_t memory_limit, int shards,
           bool is_for_workers, PlanNode plan_node)
      : settings_(settings),
        memory_limit_(memory_limit),
        parallelism_{shards, settings.threads},
        is_for_workers_(is_for_workers),
        plan_node_(std::move(plan_node)),
        shared_(SharedNodes(root)) {}

  const Settings& settings() const { return settings_; }
  /// The limit of each process that runs the plan.
  size_t memory_limit() const { return memory_limit_; }
  Parallelism parallelism() const { return parallelism_; }
  bool is_for_workers() const { return is_for_workers_; }
  bool IsShared(const PlanPtr& plan) const { return shared_.contains(plan.get()); }
  Estimator& estimator() { return estimator_; }
  double EstimatedRows(const PlanPtr& plan) { return estimator_.Of(plan).rows; }

  /// The rows as their node leaves them. They may have marks, or be in sorted ranges.
  PhysicalPtr AsPlanned(const PlanPtr& plan);
  /// As AsPlanned, but sorted ranges are gathered. Rows that have an order then either have marks,
  /// or are on one channel.
  PhysicalPtr Ordered(const PlanPtr& plan);
  /// As Ordered, but marks are dropped, and their order with them. Sorted rows are still on one
  /// channel, as `list(x)` over a sorted subquery needs.
  PhysicalPtr Unmarked(const PlanPtr& plan);
  /// The rows without marks. If they have an order, they are on one channel and in that order.
  PhysicalPtr InSequence(const PlanPtr& plan);
  /// The rows with marks. `plan` must have an order. With `needs_positions`, the marks' positions
  /// alone ascend strictly.
  PhysicalPtr Marked(const PlanPtr& plan, bool needs_positions = false);

 private:
  const Settings& settings_;
  const size_t memory_limit_;
  const Parallelism parallelism_;
  const bool is_for_workers_;
  const PlanNode plan_node_;
  const PlanSet shared_;
  std::unordered_map<const Plan*, PhysicalPtr> planned_;
  Estimator estimator_;
};

/// Changes an exchange of rows with marks, so that its consumer gets them in order but without the
/// marks.
PhysicalPtr HidingMarks(PhysicalPtr exchange);

/// Merges rows that have marks onto one channel, and removes the marks. Other rows stay as they
/// are.
PhysicalPtr Sequenced(const PhysicalPtr& rows);

}  // namespace tammar::internal

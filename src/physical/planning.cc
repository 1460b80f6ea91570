#include "physical/planning.h"

#include "ops/ordered/value_merge.h"
#include "plan/order.h"

namespace tammar::internal {
namespace {

PhysicalPtr WithRangesGathered(const PhysicalPtr& rows) {
  if (rows->gives.distribution.kind != Distribution::Kind::kRanges) return rows;
  return Received(OnOneChannel(rows));
}

}  // namespace

PhysicalPtr Planning::AsPlanned(const PlanPtr& plan) {
  const auto known = planned_.find(plan.get());
  if (known != planned_.end()) return known->second;
  PhysicalPtr rows = plan_node_(plan, *this);
  if (IsShared(plan)) {
    // An edge that concatenates makes its producers wait, which would stall their other consumers.
    rows = WithRangesGathered(rows);
    rows->ends_actor = true;
  }
  planned_[plan.get()] = rows;
  return rows;
}

PhysicalPtr Planning::Ordered(const PlanPtr& plan) { return WithRangesGathered(AsPlanned(plan)); }

PhysicalPtr Planning::Unmarked(const PlanPtr& plan) {
  const PhysicalPtr rows = Ordered(plan);
  return rows->gives.has_marks() ? KeepColumns(rows, plan->schema->names()) : rows;
}

PhysicalPtr Planning::InSequence(const PlanPtr& plan) { return Sequenced(Ordered(plan)); }

PhysicalPtr Planning::Marked(const PlanPtr& plan, bool needs_positions) {
  PhysicalPtr rows = Ordered(plan);
  if (needs_positions && HasInheritedPositions(*plan)) rows = Sequenced(rows);
  if (rows->gives.has_marks()) return rows;
  TAMMAR_CHECK(rows->gives.channels == 1);
  const std::vector<SortKey> keys = OrderOf(*plan).value_or(std::vector<SortKey>());
  rows = Apply(MarkSpec(keys.empty() ? std::nullopt : std::optional(keys[0])), {rows});
  rows->gives.order = RowProperties::Order::kMarked;
  return rows;
}

PhysicalPtr HidingMarks(PhysicalPtr exchange) {
  if (!exchange->gives.has_marks()) return exchange;
  AsExchange(exchange).edge.order = Edge::Order::kBare;
  exchange->gives.order = RowProperties::Order::kNone;
  return exchange;
}

PhysicalPtr Sequenced(const PhysicalPtr& rows) {
  if (!rows->gives.has_marks()) return rows;
  PhysicalPtr merged = Received(HidingMarks(Exchange(rows, {}, 1)));
  merged->gives.order = RowProperties::Order::kSorted;
  return merged;
}

}  // namespace tammar::internal

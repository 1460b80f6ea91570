#include "physical/source_order.h"

#include <algorithm>
#include <utility>

#include "graph/reader_room.h"
#include "ops/basic.h"
#include "ops/ordered/item_order.h"
#include "plan/order.h"

namespace tammar::internal {
namespace {

// A scan that is shared is read again, as its other consumers need no order.
PhysicalPtr PlanInItemOrder(const PlanPtr& plan, Planning& planning) {
  if (const auto* scan = plan->as<ScanNode>()) {
    return PlanScan(*scan, /*in_item_order=*/true, planning);
  }
  const PhysicalPtr rows = PlanInItemOrder(plan->inputs.at(0), planning);
  if (const auto* filter = plan->as<FilterNode>()) {
    return ApplyInPlace(FilterSpec(filter->condition), rows);
  }
  return Project(rows, std::get<ProjectNode>(plan->node).columns, *plan->inputs[0]->schema);
}

}  // namespace

PhysicalPtr PlanScan(const ScanNode& scan, bool in_item_order, Planning& planning) {
  const auto [shards, threads] = planning.parallelism();
  int channels = shards * threads;
  ScanRequest request = RequestOf(scan);
  const bool has_marks = scan.table->SortedBy().has_value();
  if (has_marks) request.columns.insert(request.columns.end(), {kTimeColumn, kPositionColumn});
  const bool owns_items = has_marks || in_item_order;
  SourceSpecPtr source = ScanOf(scan.table, request, owns_items ? channels : 0);
  // The runtime can leave a channel idle to save memory, but not one that has items of its own.
  const size_t readers = owns_items ? ReadersThatFit(*source, planning.memory_limit()) : SIZE_MAX;
  if (std::cmp_less(readers, threads)) {
    channels = shards * static_cast<int>(readers);
    source = ScanOf(scan.table, std::move(request), channels);
  }
  if (scan.items) source = ScanSlice(source, *scan.items);
  const auto rows = std::make_shared<PhysicalPlan>(PhysicalPlan{source});
  rows->gives.channels = static_cast<int>(std::clamp<size_t>(source->items(), 1, channels));
  if (has_marks) rows->gives.order = RowProperties::Order::kMarked;
  for (const ScanRuntimeFilter& filter : scan.runtime_filters) rows->awaits.push_back(filter.id);
  return Project(rows, scan.columns, *source->schema());
}

bool IsPlainScan(const PlanPtr& plan, const Planning& planning) {
  if (planning.IsShared(plan)) return false;
  if (const auto* scan = plan->as<ScanNode>()) return HasSourceOrder(*scan) && !scan->items;
  return IsAnyOf<FilterNode, ProjectNode>(plan->node) && IsPlainScan(plan->inputs[0], planning);
}

PhysicalPtr PlanInSourceOrder(const PlanPtr& plan, const std::optional<SortKey>& key,
                              Planning& planning) {
  PhysicalPtr rows = Apply(MarkByItemSpec(key), {PlanInItemOrder(plan, planning)});
  rows->gives.order = RowProperties::Order::kMarked;
  return rows;
}

}  // namespace tammar::internal

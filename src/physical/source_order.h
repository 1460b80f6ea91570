// Scans whose rows keep the order of their source, though many channels read them.
#pragma once

#include "physical/planning.h"

namespace tammar::internal {

/// With `in_item_order`, or for a sorted table, the work items are assigned to the channels round
/// robin, and each channel reads its own in order.
PhysicalPtr PlanScan(const ScanNode& scan, bool in_item_order, Planning& planning);

/// Whether `plan` only filters and projects a table that has an order of its own and no sort key,
/// and has one consumer all the way.
bool IsPlainScan(const PlanPtr& plan, const Planning& planning);

/// Plans `plan`, which only filters and projects a scan, so that its rows have marks in the order
/// of the source. The marks' times come from `key` if there is one, and otherwise from the numbers
/// of the work items.
PhysicalPtr PlanInSourceOrder(const PlanPtr& plan, const std::optional<SortKey>& key,
                              Planning& planning);

}  // namespace tammar::internal

// Derives the order that a plan's rows are known to have, and builds the plans that depend on it.
#pragma once

#include "plan/plan.h"

namespace tammar::internal {

/// Returns nothing if the rows have no order. Otherwise returns the leading sort keys that are
/// still columns of the plan. That list is empty if the rows have an order that no column shows.
std::optional<std::vector<SortKey>> OrderOf(const Plan& plan);

/// The column that the rows ascend by, with nulls last, if there is one.
std::optional<std::string> OrderColumn(const Plan& plan);

/// Whether the rows come from a time window, a pattern or a join, whose output rows inherit the
/// position (graph/order.h) of an input row. Such positions may repeat or decrease, so they order
/// rows only together with their times.
bool HasInheritedPositions(const Plan& plan);

/// `plan`, sorted by `keys` unless it is already.
PlanPtr InOrder(PlanPtr plan, std::vector<SortKey> keys);

/// Whether the scan can give its rows in a repeatable order that is not that of a column.
bool HasSourceOrder(const ScanNode& scan);

/// Returns `plan` in the order of its source, if it only filters such a scan and adds columns to
/// it. Otherwise returns `plan` itself.
PlanPtr InSourceOrder(const PlanPtr& plan);

/// Sorts `plan` back into the order of `original`, whose rows were numbered in the column `number`.
PlanPtr BackInOrder(const PlanPtr& plan, const Plan& original, const std::string& number);

/// Whether the aggregation's results can depend on the order of its input.
bool DependsOnOrder(const AggregateNode& node);

/// Casts `keys`, which are bare columns of `side`, to `types`. Each cast becomes a further column
/// of the result, and replaces its key. Only keys of one type are sure to reach the same channel
/// from both sides of a join.
PlanPtr WithKeysAs(const std::vector<Type>& types, std::vector<ExprPtr>& keys, const PlanPtr& side);

/// All rows of both, merged by the leading keys that their orders have in common.
PlanPtr UnionInOrder(const PlanPtr& first, const PlanPtr& second);

/// Plans an as-of join, and sorts each side that is not yet in order of its time.
PlanPtr AsofPlan(AsofOptions options, PlanPtr left, PlanPtr right);

/// The name under which `columns` pass on `column` unchanged, if they do.
std::optional<std::string> NameAfter(const std::vector<NamedExpr>& columns,
                                     const std::string& column);

/// Whether equal values of the two types have the same order. An ENUM's differs from that of its
/// text.
bool SortAlike(const Type& a, const Type& b);

}  // namespace tammar::internal

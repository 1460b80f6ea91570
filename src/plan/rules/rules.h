// The optimizer's rules. Each is in the file of its name, which begins with an example.
//
// A rule keeps a plan's result and schema, and works whichever others are disabled. It never
// exposes an expression that can fail to rows that a filter or join had kept from it, with one
// exception: a join key or bound is computed for all rows of its side. A shared node stays shared,
// unless unsharing it is the rule's purpose.
#pragma once

#include "plan/rewrite.h"

namespace tammar::internal {

/// Stops keeping rows in order where no consumer depends on that order.
PlanPtr DropUnusedOrders(const PlanPtr& root);

/// Moves a limit or a top-k beneath the users' functions whose results it does not read.
PlanPtr DeferFunctions(const PlanPtr& root);

/// In a union of groupings of one input, such as a ROLLUP, computes coarse groups from finer ones.
PlanPtr RollUpGroups(const PlanPtr& root);

/// Gives each consumer of a scan its own copy, with the filters and projections above it.
PlanPtr RereadScans(const PlanPtr& root);
/// The same, only as far as computing the rows again costs less than keeping them would.
PlanPtr RereadCheapScans(const PlanPtr& root);

/// Makes scans read only those fields of structs that the query uses, as columns of their own.
PlanPtr PushStructFields(const PlanPtr& root);

/// Groups by a struct's fields, which hash and compare faster than the struct as a whole.
PlanPtr GroupByFields(const PlanPtr& root);

/// Drops the columns that nothing reads, as early as possible.
PlanPtr PruneColumns(const PlanPtr& root);

/// Makes one projection of two, unless something would be computed twice.
PlanPtr MergeProjections(const PlanPtr& root);

/// Computes what depends on no column, and drops what is sure to give no rows.
PlanPtr FoldConstants(const PlanPtr& root);

/// (a AND b) OR (a AND c) becomes a AND (b OR c), which may reveal a join key.
PlanPtr FactorDisjunctions(const PlanPtr& root);

/// Moves conditions down, into joins and scans.
PlanPtr PushFilters(const PlanPtr& root);

/// Turns an outer join into an inner one if its null-padded rows are dropped later, and a mark join
/// into a semi or anti join if a filter tests its mark.
PlanPtr SimplifyJoins(const PlanPtr& root);

/// Adds to an OR over several tables what it implies for each of them.
PlanPtr FiltersFromDisjunctions(const PlanPtr& root);

/// Applies to one side of a join what is known of the other side's key.
PlanPtr FiltersFromEqualities(const PlanPtr& root);

/// Where all consumers of a shared node filter a column, drops the rows that none of them wants.
PlanPtr FilterSharedPlans(const PlanPtr& root);

/// Moves limits below projections and unions, and into sorts, which become top-k.
PlanPtr PushLimits(const PlanPtr& root);

/// Takes counts, minima and maxima of a whole table from its metadata, where that is exact.
PlanPtr AggregateFromMetadata(const PlanPtr& root);

/// Computes a grouping key that is a function of other keys once a group, and not once a row.
PlanPtr DropDerivedKeys(const PlanPtr& root);

/// Computes many sums of `a * x + b`, for integers, from one sum and one count of x.
PlanPtr FactorSums(const PlanPtr& root);

/// Lets a window drop rows early if only the first few of each partition pass the filter above it.
PlanPtr TopOfPartitions(const PlanPtr& root);

/// Aggregates over whole, large partitions of a window become a grouping, joined to the rows.
PlanPtr JoinWholeWindows(const PlanPtr& root);

/// Cuts a large window without partitions into ranges of its sort key, so that every channel
/// computes some of its ranks and running sums. It reads a sample of the key.
PlanPtr WindowByRanges(const PlanPtr& root);

/// For exact quantiles without groups, counts the values in ranges, and sorts only the ranges that
/// hold the wanted ranks. It reads a sample of the values.
PlanPtr QuantilesByRanges(const PlanPtr& root);

/// Aggregates that all take the distinct values of one expression become two plain groupings.
/// Without keys, other aggregates beside them are computed apart, and the single rows are joined.
PlanPtr SplitDistinct(const PlanPtr& root);

/// Computes equal aggregations and windows once.
PlanPtr ShareSubplans(const PlanPtr& root);

/// Computes a selective join of scans once, however its tables and columns are named and ordered,
/// for all aggregations that read it.
PlanPtr ShareJoins(const PlanPtr& root);

/// Where rows are joined to an aggregate of the same scans, and a small relation restricts the
/// group key, the scans run once, for that relation's keys only.
PlanPtr AggregateJoinedRows(const PlanPtr& root);

/// Semi and anti joins that look up the same key in one table, and compare at most one other
/// column, become one join to the least and greatest values of each key.
PlanPtr MergeExists(const PlanPtr& root);

/// Orders inner joins by cost, with the left, semi, anti and mark joins among them.
PlanPtr OrderJoins(const PlanPtr& root);

/// Makes a join on an OR one join for each operand, if all of those have keys or bounds.
PlanPtr SplitDisjunctiveJoins(const PlanPtr& root);

/// Groups the side of a join that the aggregates above read, if that leaves far fewer rows to join.
PlanPtr AggregateBelowJoins(const PlanPtr& root);

/// Makes an inner join that repeats the rows of one side a semi join, if only that side is read and
/// nothing counts its rows.
PlanPtr JoinsToSemiJoins(const PlanPtr& root);

/// Puts the smaller side of a join on the right, which is the build side.
PlanPtr ChooseBuildSides(const PlanPtr& root);

/// Moves into a remote table's scan the filters and projections above it, and then the first phase
/// of an aggregate, a top-k or a limit.
PlanPtr PushToStorage(const PlanPtr& root);

/// Lets the scan beneath a top-k skip the rows that can no longer be among the first.
PlanPtr PushTopBounds(const PlanPtr& root);

/// Adds runtime filters, with which the scans beneath a join's probe side skip the rows whose keys
/// the build side lacks. Only PushToStorage may follow it, as other rules do not keep the filters.
PlanPtr PushJoinKeys(const PlanPtr& root);

}  // namespace tammar::internal

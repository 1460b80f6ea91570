// Reads a few rows while a query is planned, to learn how its values are spread. Only the speed of
// a query depends on them. The same data gives the same sample, and so the same plan.
#pragma once

#include "plan/rewrite.h"

namespace tammar::internal {

/// Returns a column of sampled values for each of `exprs`, which are over the rows of `plan`. It
/// reads the table that they stem from, and ignores the joins in between. The values come from the
/// first batch of at most `max_items` work items, spread evenly over that table.
///
/// Returns no columns if the expressions stem from several tables, from an aggregate or from user
/// code, if the table cannot be sampled, or if it gave no row.
std::vector<Column> Sample(PlanPtr plan, Exprs exprs, size_t max_items);

/// The share of the rows of `keys` that has each hash.
std::map<uint64_t, double> SharesOfHashes(const std::vector<Column>& keys);

}  // namespace tammar::internal

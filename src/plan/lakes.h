// The plans that read and write lake tables.
#pragma once

#include "io/lake/lake_table.h"
#include "io/lake/snapshot_table.h"
#include "plan/plan.h"

namespace tammar::internal {

/// Reads a snapshot, without the rows that its equality deletes remove. See OpenSnapshot for
/// `numbers`.
PlanPtr SnapshotPlan(const TableSnapshot& snapshot, const FileNumbers* numbers = nullptr);
PlanPtr SnapshotPlan(const LakeTable& table, const FileNumbers* numbers = nullptr);

/// The number of the file that the row with this kRowId is in.
ExprPtr FileNumberOf(const ExprPtr& row_id);

/// Whether `plan` reads `table` at what was then its newest version. Throws an I/O error if the
/// table has changed since, because writing such rows would undo or repeat the commits in between.
bool ReadsNewest(const PlanPtr& plan, const LakeTable& table);

/// Gives `rows` the table's schema. Columns are matched by name in any letter case, and missing
/// ones are null. A value that its column's type cannot hold exactly is a data error when the plan
/// runs. Throws a query error for a column that the table lacks.
PlanPtr ConformedTo(const LakeTable& table, const PlanPtr& rows);

/// Returns an expression that gives `value`, which has the column's type, and raises a data error
/// if that is null.
ExprPtr NeverNull(const ExprPtr& value, const Field& column);

}  // namespace tammar::internal

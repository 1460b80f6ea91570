// Iceberg's partition transforms, as expressions.
#pragma once

#include "expr/expr.h"
#include "tammar/snapshot.h"

namespace tammar::internal {

/// Returns an expression for a column, or for a field of one at any depth.
ExprPtr FieldAt(const Names& path);

/// Returns an expression for the partition of `value`, which has the type of the field's source. A
/// day is a date, and years, months and hours are counted from 1970. Throws a query error for an
/// unknown transform.
ExprPtr Transformed(const PartitionField& field, const ExprPtr& value);

/// Whether a greater value never has a lesser partition.
inline bool KeepsOrder(const PartitionField& field) { return field.transform != "bucket"; }

}  // namespace tammar::internal

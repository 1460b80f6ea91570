// Reduces values of any type to keys that the ordinary kernels can compare, sort and hash.
#pragma once

#include "core/column.h"

namespace tammar::internal {

/// Whether a type's raw values cannot be compared with SqlEqual and SqlLess: nested types, and
/// intervals, where a month counts as 30 days.
inline bool NeedsComparableForm(const Type& type) {
  return type.is(TypeId::kNested) || type.is(TypeId::kInterval);
}

/// Returns a column with the same nulls, equality and order as `column`, whose raw values can be
/// compared and hashed. That is DECIMAL(38,0) for intervals, BLOB for nested types, and `column`
/// itself otherwise. Nulls inside a nested value equal each other and sort last. Throws a query
/// error for a type that has no order, such as an opaque Arrow type.
Column ComparableForm(const Column& column);

/// Like ComparableForm, but also accepts types that have no order. Equal values give equal bytes.
Column HashableForm(const Column& column);

/// The type of ComparableForm's result.
Type ComparableType(const Type& type);

}  // namespace tammar::internal

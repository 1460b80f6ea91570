// Expands `*` and COLUMNS into the columns that they stand for.
#pragma once

#include "sql/query_binder.h"

namespace tammar::internal::sql {

/// The outputs that an entry of a select list asks for, with their names.
std::vector<Item> ExpandItem(QueryBinder& rows, const ast::Item& entry);

/// Whether `node` has a COLUMNS that is neither unpacked nor inside a subquery.
bool HasColumns(const ast::Expr& node);
/// Returns `node` once for each column that its COLUMNS stands for, or else just once. The items
/// have no names.
std::vector<Item> ExpandColumns(QueryBinder& rows, const ast::ExprPtr& node);

/// If `node` is a whole number or `#number`, returns it as an index from 0. Throws a query error
/// unless it is from 1 to `count`.
std::optional<size_t> PositionAmong(const Environment& env, const ast::Expr& node, size_t count);

}  // namespace tammar::internal::sql

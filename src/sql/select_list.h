// Spells out `*` and COLUMNS.
#pragma once

#include "sql/query_binder.h"

namespace tammar::internal::sql {

/// The outputs that an entry of a select list asks for, with their names.
std::vector<Item> Expanded(QueryBinder& rows, const ast::Item& entry);

/// Whether `node` has a COLUMNS that is neither unpacked nor inside a subquery.
bool HasColumns(const ast::Expr& node);
/// `node` once for each column that its COLUMNS stands for, or else just once. They have no names.
std::vector<Item> WithEachColumn(QueryBinder& rows, const ast::ExprPtr& node);

/// The index that `node` gives, if it is a whole number or `#number`. It must be among `count`.
std::optional<size_t> PositionAmong(const Environment& env, const ast::Expr& node, size_t count);

}  // namespace tammar::internal::sql

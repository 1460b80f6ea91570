// Values that a statement needs while it is bound. Their expressions read no column, but may have
// subqueries, which run at once.
#pragma once

#include "sql/environment.h"

namespace tammar::internal::sql {

/// The single row without columns that a SELECT without FROM reads.
Relation NoTable();

/// Evaluates `node` to a column of one row. It is cast to `type`, unless that is unknown.
Column ConstantColumn(const Environment& env, const ast::Expr& node, const Type& type = {});
/// Returns nothing for a null.
std::optional<int64_t> IntegerConstant(const Environment& env, const ast::Expr& node);
/// Throws a query error for a null.
std::string TextConstant(const Environment& env, const ast::Expr& node);
OptionValue OptionConstant(const Environment& env, const ast::Expr& node);
/// Each alias is a name, and an option without a value is true.
Options OptionConstants(const Environment& env, const std::vector<ast::Item>& items);

/// An expression that gives the value in `row`, with its type.
ExprPtr ExprOf(const Column& column, size_t row);
ExprPtr ExprOf(const OptionValue& value);

}  // namespace tammar::internal::sql

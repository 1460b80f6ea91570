// The names of output columns, as DuckDB gives them.
#pragma once

#include "sql/source.h"

namespace tammar::internal::sql {

/// The name of an output without an alias: its text, in a normal form.
std::string DefaultName(const ast::Expr& expr, const Source& source);

/// Numbers the names that an earlier one has: a second `id` becomes `id_1`.
std::vector<std::string> UniqueNames(const std::vector<std::string>& names);

}  // namespace tammar::internal::sql

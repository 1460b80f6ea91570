// A recursive-descent parser of DuckDB's SQL. Each function reads all of its text, in time linear
// in it, or throws a query error with a position.
#pragma once

#include "sql/source.h"

namespace tammar::internal::sql {

struct Script {
  /// At least one.
  std::vector<ast::Statement> statements;
  /// Every kParameter in them.
  ast::Exprs parameters;
};

Script ParseScript(const Source& source);
ast::ExprPtr ParseExpression(const Source& source);
/// What stands between SELECT and FROM. A value's span includes any brackets around it.
std::vector<ast::Item> ParseSelectList(const Source& source);
ast::TypeName ParseTypeName(const Source& source);

}  // namespace tammar::internal::sql

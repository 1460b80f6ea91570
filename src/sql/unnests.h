// UNNEST in a select list.
#pragma once

#include "sql/environment.h"

namespace tammar::internal::sql {

/// How a struct becomes columns.
struct StructExpansion {
  /// How many levels of nested structs are expanded. With 0 the value stays one column.
  int64_t levels = 0;
  bool keeps_parent_names = false;
};

/// The fields of `value`, each under its name.
std::vector<NamedExpr> ExpandStruct(const ExprPtr& value, const Type& type,
                                    StructExpansion expansion);

/// The UNNEST calls of one query. Calls at the same depth of nesting step through their lists
/// together, and inner calls are computed first.
class Unnests {
 public:
  /// `expansion` is null unless `call` is a whole entry of the select list, the only place where a
  /// struct can become several columns.
  ExprPtr Bind(QueryBinder& rows, const ast::Expr& call, StructExpansion* expansion);
  /// Adds to the plan the calls bound so far that need no aggregate or window function.
  void BuildBeforeGrouping(QueryBinder& rows) { Add(rows, /*only_before_grouping=*/true); }
  void Build(QueryBinder& rows) { Add(rows, /*only_before_grouping=*/false); }
  bool empty() const { return levels_.empty(); }

 private:
  struct Level {
    ExprMap<std::string> ids;
    std::vector<NamedExpr> pending;
  };

  ExprPtr Elements(QueryBinder& rows, const ExprPtr& list, size_t level);
  void Add(QueryBinder& rows, bool only_before_grouping);

  std::vector<Level> levels_;
  size_t depth_ = 0;
};

}  // namespace tammar::internal::sql

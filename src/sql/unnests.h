// UNNEST in a select list.
#pragma once

#include "sql/environment.h"

namespace tammar::internal::sql {

/// How a struct becomes columns.
struct Spreading {
  /// Of structs inside structs. With 0 it stays one column.
  int64_t levels = 0;
  bool keeps_parent_names = false;
};

/// The fields of `value`, each under its name.
std::vector<NamedExpr> Spread(const ExprPtr& value, const Type& type, Spreading spreading);

/// Those of one query. Calls at one depth walk their lists side by side, and inner ones go first.
class Unnests {
 public:
  /// `spreading` is null unless `call` is a whole entry of the select list, where alone a struct
  /// can become several columns.
  ExprPtr Bind(QueryBinder& rows, const ast::Expr& call, Spreading* spreading);
  /// Adds to the plan those so far that need no aggregate or window function.
  void AddEarlyOnes(QueryBinder& rows) { Add(rows, /*only_early=*/true); }
  void Build(QueryBinder& rows) { Add(rows, /*only_early=*/false); }
  bool empty() const { return levels_.empty(); }

 private:
  struct Level {
    ExprMap<std::string> ids;
    std::vector<NamedExpr> pending;
  };

  ExprPtr Elements(QueryBinder& rows, const ExprPtr& list, size_t level);
  void Add(QueryBinder& rows, bool only_early);

  std::vector<Level> levels_;
  size_t depth_ = 0;
};

}  // namespace tammar::internal::sql

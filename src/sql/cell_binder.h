#pragma once

#include "sql/query_binder.h"

namespace tammar::internal::sql {

/// Leaves aggregates in the expression, for a clause that does its own grouping, as PIVOT does.
class CellBinder : public QueryBinder {
 public:
  using QueryBinder::QueryBinder;

 protected:
  ExprPtr BindAggregate(const ast::Expr& call) override {
    if (!clause().has_aggregates) return QueryBinder::BindAggregate(call);
    const auto inside = EnterScoped({"another aggregate function"});
    return AggregateRef(BindAggregateCall(call));
  }
};

}  // namespace tammar::internal::sql

// The JSON functions that the binder rewrites into others: the aggregates, and from_json with its
// variants, whose second argument names SQL types, as in {"id": "INT", "tags": ["TEXT"]}.
#pragma once

#include "sql/expression_binder.h"

namespace tammar::internal::sql {

const NameSet& JsonCallNames();

/// REQUIRES: the name of `call` is among JsonCallNames().
ExprPtr BindJsonCall(ExpressionBinder& binder, const ast::Expr& call);

}  // namespace tammar::internal::sql

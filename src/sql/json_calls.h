// The functions of JSON that SQL defines by others: the aggregates, and from_json with its kin,
// whose second argument names types, as in {"id": "INT", "tags": ["TEXT"]}.
#pragma once

#include "sql/expression_binder.h"

namespace tammar::internal::sql {

const NameSet& JsonCallNames();

/// For a call that has one of those names.
ExprPtr BindJsonCall(ExpressionBinder& binder, const ast::Expr& call);

}  // namespace tammar::internal::sql

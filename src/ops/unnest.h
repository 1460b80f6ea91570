// UNNEST, which turns the elements of lists into rows.
#pragma once

#include "expr/expr.h"
#include "graph/operator.h"

namespace tammar::internal {

struct UnnestOptions {
  /// The lists are read in step, and the shorter ones are padded with nulls.
  std::vector<NamedExpr> lists;
  /// Whether a row whose lists are all null or empty comes out once, with nulls.
  bool keeps_empty = false;
};

/// Repeats each input row, in order, with a column added for each list's elements.
OperatorSpecPtr UnnestSpec(UnnestOptions options);

/// The type of the elements of `list`. Throws a query error unless its type is a list, the null
/// type or unknown.
Type ElementTypeOf(const ExprPtr& list, const Schema& input);

}  // namespace tammar::internal

// Arrow expressions with a known type and known bounds. The bounds prove that a cast or a
// computation cannot fail, or let a decimal be narrowed so that Arrow's wider result type exists.
#pragma once

#include <arrow/compute/expression.h>

#include "core/value.h"
#include "expr/numeric.h"

namespace tammar::internal::storage {

/// Thrown where Acero cannot be made to agree with the engine.
struct NotPushable : std::exception {};

inline void Require(bool condition) {
  if (!condition) throw NotPushable();
}

struct Term {
  arrow::compute::Expression expression;
  /// What Acero gives it. A decimal may have another precision than in the engine.
  Type type;
  /// Of the raw values, for exact numbers and dates.
  Range range{};
};

/// A term that can have any value of its type.
Term AnyOf(arrow::compute::Expression expression, const Type& type);
Term LiteralTerm(const Value& value);

// With `may_fail`, these check at run time what the bounds do not prove.
Term Converted(Term term, const Type& to, bool may_fail);
/// `symbol` is '+', '-' or '*'. Unless `type` is a decimal, the operands have it too.
Term Arithmetic(char symbol, Term a, Term b, const Type& type, bool may_fail);
/// With NaN equal to itself and above all numbers. The operands have one type.
Term Comparison(const std::string& symbol, const Term& a, const Term& b);

/// `term` in a type in which Acero's sum of `rows` values cannot wrap round.
Term Summand(Term term, Int128 rows);

}  // namespace tammar::internal::storage

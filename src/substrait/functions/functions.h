// Translates the function calls of a plan into the engine's expressions.
//
// A standard function is looked up by its name alone, whichever of the standard's files the plan
// names for it, since tools spell those in many ways. The types of the arguments tell apart the few
// functions that share a name.
#pragma once

#include "substrait/functions/invocation.h"

namespace tammar::internal::substrait {

/// The result has the type that the call states. Throws a query error that names what is not
/// supported.
ExprPtr TranslateScalarCall(Invocation call);

/// Casts `value` as the plan's producer means it. With `gives_null`, a failure gives null.
ExprPtr TranslateCast(const ExprPtr& value, const Type& from, const Type& to, bool gives_null,
                      Producer producer);

/// Casts `values` as the plan's producer does before it compares them.
Exprs Comparable(Exprs values, const Invocation& call);

/// Casts `values` to their common type, if there is one. Otherwise the engine would give a literal
/// the type of the other values, although a plan's literals have types of their own.
Exprs InOneType(Exprs values, const Invocation& call);

/// The translation of an aggregate or window function, which may need several of the engine's.
struct Measure {
  std::vector<NamedAggregate> calls;
  /// The result, as an expression over the names of the `calls`.
  ExprPtr value;
};

/// Computes the type of an aggregate or a window function.
using AggregateTyper = std::function<Type(const AggregateCall&)>;

/// Each of the result's calls gets the DISTINCT, filter and order of `clauses`. Throws a query
/// error.
Measure TranslateAggregateCall(Invocation call, const AggregateCall& clauses, bool is_window,
                               const AggregateTyper& type_of);

/// Casts the integer `exact` to `type`. `overflow` is a result of ChooseOverflow, and says whether
/// a value that does not fit is an error, wraps round or saturates.
ExprPtr Narrowed(const ExprPtr& exact, const Type& type, std::string_view overflow);
std::string_view ChooseOverflow(Invocation& call);

/// Translates a sum, difference or product in which an operand is a date, a time or an interval.
ExprPtr TimeArithmetic(const std::string& symbol, Invocation& call);

// The standard's functions. Each family has a source file of its own.
std::vector<FunctionMapping> NumberMappings();
std::vector<FunctionMapping> TextMappings();
std::vector<FunctionMapping> TimeMappings();
/// DataFusion's own functions, which its plans use without naming an extension.
std::vector<FunctionMapping> DataFusionMappings();

}  // namespace tammar::internal::substrait

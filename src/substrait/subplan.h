// The wire form of the work that is pushed to storage.
//
// It is a Substrait plan: a read, a filter for each condition, a projection or a partial aggregate,
// and perhaps a sort and a fetch. Its functions are the engine's own, so it means the same to both
// sides. Three more functions of Tammar's extension express what Substrait cannot:
//
//   $again(n)                    the nth call or cast of the plan, so that a shared subtree is
//                                written only once
//   $lambda(parameter..., body)  a lambda
//   $parameter('name')           a lambda's parameter
#pragma once

#include "io/remote_table.h"

namespace tammar::internal::substrait {

struct NamedSubplan {
  std::string table;
  /// The columns that the subplan uses, in the table's order. The host must compare their types
  /// with the table's.
  SchemaPtr schema;
  Subplan subplan;
};

/// Returns false for users' code, outer columns and aggregates, and for a tree that is too deep. It
/// also does for volatile functions, since the storage side may be asked for the same rows twice.
bool CanWrite(const ExprPtr& expr);
bool CanWrite(const AggregateCall& call);

/// `schema` has the columns of the stored table. Throws a query error unless each expression and
/// aggregate can be written, and is well typed.
std::string WriteSubplan(const std::string& table, const Schema& schema, const Subplan& subplan);

/// Like WriteSubplan, but returns nothing if that would throw, or if ReadSubplan would refuse the
/// result, as it does past the limits in refusal.h. To know that, it reads the result back.
std::optional<std::string> TryWriteSubplan(const std::string& table, const Schema& schema,
                                           const Subplan& subplan);

/// Undoes WriteSubplan. Throws a query error for any other bytes, and the limits in refusal.h bound
/// the time and memory that takes. It does not check that the functions exist or fit their
/// arguments.
NamedSubplan ReadSubplan(std::string_view bytes);

inline constexpr std::string_view kAgainFunction = "$again";
inline constexpr std::string_view kLambdaFunction = "$lambda";
inline constexpr std::string_view kParameterFunction = "$parameter";

}  // namespace tammar::internal::substrait

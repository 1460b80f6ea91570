// A scalar function that a user wrote, as the engine sees it in either language.
#pragma once

#include "expr/expr.h"
#include "expr/node.h"
#include "tammar/forward.h"

namespace tammar::internal {

/// The function name in every call of a user's function. Such calls count as volatile, so that the
/// planner neither evaluates nor duplicates them.
inline const std::string kUserFunction = "#user_function";

/// Two of these are the same function only if they are the same object.
struct ScalarCode {
  std::string name;
  Type result_type;
  /// Returns a value for each row of the arguments. Threads may call it concurrently.
  std::function<std::shared_ptr<arrow::ChunkedArray>(const ArrowTable&)> run;
};

NodePtr UserFunctionNode(const std::shared_ptr<const ScalarCode>& code, Nodes args);

}  // namespace tammar::internal

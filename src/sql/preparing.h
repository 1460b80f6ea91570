// What a client can learn of a script before it has values for the parameters.
#pragma once

#include "sql/client.h"

namespace tammar::internal::sql {

/// The names of the script's parameters, in lower case: first the numbers, ascending, and then the
/// other names as they appear.
Names ParameterNames(const Script& script);

struct ScriptSignature {
  /// For each of ParameterNames, the type that its place suggests, or else VARCHAR.
  std::vector<Field> parameters;
  /// Has the columns of the result, and must not be run. It is null unless the script is a single
  /// query whose columns are known without the values.
  PlanPtr result;
};

/// Changes nothing. Throws the errors of a single query that has no parameters. Any other script
/// may fail only for want of values, so its errors wait until it runs.
ScriptSignature SignatureOf(const Source& source, const Script& script, const Catalog& catalog,
                            Host& host);

}  // namespace tammar::internal::sql

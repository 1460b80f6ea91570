// Turns an INSERT that is to run for many rows of parameters into one that runs once. It then
// stores one batch of rows, or makes one commit to a lake table, and not one for each row.
#pragma once

#include "sql/environment.h"
#include "sql/parser.h"

namespace tammar::internal::sql {

struct BatchedInsert {
  Script script;
  Parameters parameters;
};

/// Returns nothing unless `script` is one INSERT of plain VALUES that cannot read a table, so that
/// no row can depend on those before it. Each of `bindings` has a value for each parameter.
std::optional<BatchedInsert> AsBatchedInsert(const Script& script,
                                             std::span<const Parameters> bindings);

}  // namespace tammar::internal::sql

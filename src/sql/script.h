// Runs the statements of a script against a catalog.
#pragma once

#include "sql/environment.h"

namespace tammar::internal::sql {

/// What a script gives: the rows of its one query, or else the count of its last statement that
/// writes rows, or else nothing.
enum class ResultKind : uint8_t { kRows, kCount, kNothing };

struct ScriptResult {
  ResultKind kind;
  /// Has no rows for kNothing.
  PlanPtr plan;
};

/// Runs the statements in order, but only plans the script's query. The catalog changes only if all
/// of them succeed. If `writes` is false, as for explain, a COPY just gives its query.
ScriptResult RunScript(const Source& source, const Parameters& parameters, CatalogStore& catalog,
                       Host& host, bool writes);

/// Runs a script without a query once for each of `bindings`, and changes the catalog only if all
/// runs succeed. Returns the sum of their row counts, if they have any.
std::optional<int64_t> RunScriptForEach(const Source& source, std::span<const Parameters> bindings,
                                        CatalogStore& catalog, Host& host);

/// Calls `run` again while it throws a WriteConflict, for about a minute.
void RepeatOnConflict(const std::function<void()>& run);

}  // namespace tammar::internal::sql

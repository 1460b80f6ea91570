// The files that SQL names: in FROM, as a path or a reader's call, and in COPY. Options have
// Tammar's names or DuckDB's. An error about an option names it, and has no position yet.
#pragma once

#include "plan/plan.h"
#include "sql/option.h"
#include "tammar/context.h"

namespace tammar::internal {

struct DatabaseRequest {
  /// "postgres" or "sqlite", or empty if the URI must tell.
  std::string kind;
  std::string uri;
  std::optional<std::string> table;
  std::optional<std::string> query;
  std::optional<std::string> schema;
  bool all_varchar = false;
};

using DatabaseReader = DataStream (*)(const Context&, const DatabaseRequest&);

/// Sets the reader for the whole process. It must be called before any query.
void SetDatabaseReader(DatabaseReader reader);

/// Returns the reader, such as "read_csv", that suits the extension of `location`, or else of the
/// files there. Returns nothing if no reader knows any of them.
std::optional<std::string> ReaderFor(const Context& context, const std::string& location);

/// The functions that ReadFiles knows, aliases included.
const std::vector<std::string>& FileReaderNames();

PlanPtr ReadFiles(const Context& context, const std::string& function,
                  const sql::OptionValue& locations, const sql::Options& options);

/// Writes `rows`, and returns their number. An option without a value is true.
int64_t CopyTo(const Context& context, const PlanPtr& rows, const std::string& location,
               const sql::Options& options);

}  // namespace tammar::internal

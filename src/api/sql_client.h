// One client of a server, which runs SQL on a context that it does not own. See sql/client.h.
#pragma once

#include "sql/client.h"
#include "tammar/context.h"

namespace tammar::internal {

/// What can be told about a script from its syntax alone.
struct ScriptOutline {
  bool has_query = false;
  bool writes = false;
  /// See sql::ParameterNames.
  Names parameters;
};

/// Thread-safe. Each call refuses a script that the client may not run.
class SqlClient {
 public:
  SqlClient(Context context, bool may_write);

  ScriptOutline Outline(const std::string& text) const;
  /// Returns the types of the parameters, and a stream with the result's schema if there is one.
  std::pair<std::shared_ptr<arrow::Schema>, std::optional<DataStream>> Prepare(
      const std::string& text, const sql::ClientHooks& hooks) const;
  /// Like Context::Sql.
  DataStream Run(const std::string& text, const SqlParameters& parameters,
                 const sql::ClientHooks& hooks);
  /// Like sql::RunScriptForEach.
  std::optional<int64_t> RunForEach(const std::string& text,
                                    const std::vector<SqlParameters>& bindings,
                                    const sql::ClientHooks& hooks);
  /// Makes `rows` the temporary table `name`. Without `rows`, drops that table.
  void SetTemporary(const std::string& name, const std::optional<DataStream>& rows);

 private:
  void RunAsClient(const std::string& text, const sql::ClientHooks& hooks,
                   const std::function<void(sql::Host&)>& run) const;

  const Context context_;
  const sql::Rights rights_;
  sql::ClientCatalog catalog_;
};

}  // namespace tammar::internal

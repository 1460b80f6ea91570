#include "api/sql_client.h"

#include "api/access.h"
#include "api/session.h"
#include "api/sql.h"
#include "expr/result_types.h"
#include "sql/preparing.h"

namespace tammar::internal {

SqlClient::SqlClient(Context context, bool may_write)
    : context_(std::move(context)),
      rights_(may_write ? sql::Rights::kWrite : sql::Rights::kRead),
      catalog_(Access::Get(context_)->catalog()) {}

ScriptOutline SqlClient::Outline(const std::string& text) const {
  const sql::Source source(text);
  const sql::Script script = sql::ParseScript(source);
  sql::CheckAllowed(source, script, rights_);
  ScriptOutline outline{.parameters = sql::ParameterNames(script)};
  for (const ast::Statement& statement : script.statements) {
    const bool is_query = std::holds_alternative<ast::QueryPtr>(statement.node);
    outline.has_query |= is_query;
    outline.writes |= !is_query;
  }
  return outline;
}

std::pair<std::shared_ptr<arrow::Schema>, std::optional<DataStream>> SqlClient::Prepare(
    const std::string& text, const sql::ClientHooks& hooks) const {
  const sql::Source source(text);
  const sql::Script script = sql::ParseScript(source);
  sql::CheckAllowed(source, script, rights_);
  sql::ScriptSignature signature;
  RunAsClient(text, hooks, [&](sql::Host& host) {
    signature = sql::SignatureOf(source, script, *catalog_.Snapshot(), host);
  });
  std::optional<DataStream> result;
  if (signature.result) result = Access::Make<DataStream>(Access::Get(context_), signature.result);
  return {ResultSchema(Schema(signature.parameters)), result};
}

DataStream SqlClient::Run(const std::string& text, const SqlParameters& parameters,
                          const sql::ClientHooks& hooks) {
  PlanPtr plan;
  RunAsClient(text, hooks, [&](sql::Host& host) {
    plan = sql::RunScript(sql::Source(text), ToParameters(parameters), catalog_, host, true).plan;
  });
  return Access::Make<DataStream>(Access::Get(context_), WithSqlText(plan, text));
}

std::optional<int64_t> SqlClient::RunForEach(const std::string& text,
                                             const std::vector<SqlParameters>& bindings,
                                             const sql::ClientHooks& hooks) {
  const std::vector<sql::Parameters> values = ToParameters(bindings);
  std::optional<int64_t> count;
  RunAsClient(text, hooks, [&](sql::Host& host) {
    count = sql::RunScriptForEach(sql::Source(text), values, catalog_, host);
  });
  return count;
}

void SqlClient::SetTemporary(const std::string& name, const std::optional<DataStream>& rows) {
  const sql::QualifiedName place{sql::kTemporarySchema, name};
  const sql::CatalogChange change = [&](sql::Catalog& catalog) {
    catalog.relations.erase(place.Key());
    if (rows) sql::Catalog::Put(catalog.relations, place, sql::TableEntry{{Access::Get(*rows)}});
  };
  catalog_.Apply({&change, 1});
}

// Clients know nothing of each other, so a script that conflicts with another writer is run again.
// That is safe because it has changed nothing by then, unless it has written to a lake table.
void SqlClient::RunAsClient(const std::string& text, const sql::ClientHooks& hooks,
                            const std::function<void(sql::Host&)>& run) const {
  const std::unique_ptr<sql::Host> context = MakeSqlHost(context_, text);
  sql::ClientHost host(*context, rights_, hooks);
  sql::RepeatOnConflict([&] {
    try {
      run(host);
    } catch (const WriteConflict& conflict) {
      if (host.has_written_lake()) Fail(Fault::kIo, conflict.what());
      throw;
    }
  });
}

}  // namespace tammar::internal

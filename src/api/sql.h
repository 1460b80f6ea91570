// Joins the SQL front end to a context.
#pragma once

#include "sql/script.h"
#include "sql/snippets.h"
#include "tammar/context.h"

namespace tammar::internal {

/// Returns the host through which the script `text` reaches `context`, which must outlive it.
std::unique_ptr<sql::Host> MakeSqlHost(const Context& context, const std::string& text);

sql::Parameters ToParameters(const SqlParameters& parameters);
std::vector<sql::Parameters> ToParameters(const std::vector<SqlParameters>& bindings);

/// Like Context::Sql. If `writes` is false, a COPY only gives its query's rows, and a write to a
/// lake table is refused.
std::pair<sql::ResultKind, DataStream> RunSql(const Context& context, const std::string& text,
                                              const SqlParameters& parameters, bool writes);

/// See sql::RunScriptForEach.
std::optional<int64_t> RunSqlForEach(const Context& context, const std::string& text,
                                     const std::vector<SqlParameters>& bindings);

/// Like Context::Register. If `lake` is not null, `rows` are all of that table, and statements can
/// write to it by this name.
void RegisterTable(const Context& context, const std::string& name, const DataStream& rows,
                   const LakeTablePtr& lake);

/// Parses a select list, and returns its expressions with their names.
std::vector<Expression> SelectList(const std::string& text, const sql::SnippetNames& names);

}  // namespace tammar::internal

// The binder resolves the names in a query's syntax tree, and builds its logical plan. These
// functions call each other recursively, and each file of this folder binds one part of the
// language. They throw query errors that point into the SQL text.
//
// SQL's names may repeat and are qualified by tables, while a plan's must be unique. So each column
// gets an id, which is its name in the plan, and a Relation (sql/scope.h) maps names to ids.
#pragma once

#include "sql/environment.h"

namespace tammar::internal::sql {

/// The result's plan has exactly the query's columns, whose SQL names may repeat.
Relation BindQuery(const Environment& env, const ast::Query& query);
/// Binds an item of FROM, with its alias and its sample.
Relation BindTable(const Environment& env, const ast::TableRef& table);

/// Binds the WITH clause of `query`, and returns `env` with those names added.
Environment WithCtes(const Environment& env, const ast::Query& query);
/// Returns nothing if no visible CTE has that name.
std::optional<Relation> FindCte(const Environment& env, const ast::Names& path);
/// Binds a CTE of WITH RECURSIVE, which need not actually read itself.
Relation BindRecursiveCte(const Environment& env, const ast::Cte& cte);
/// Renames the columns as the CTE's column list says.
Relation WithCteNames(const Environment& env, Relation rows, const ast::Cte& cte);

// These two also apply the ORDER BY and LIMIT of `query`.
Relation BindSelect(const Environment& env, const ast::Select& select, const ast::Query& query);
Relation ApplyOrderAndLimit(const Environment& env, const Relation& rows, const ast::Query& query);

Relation BindSetOperation(const Environment& env, const ast::SetOperation& operation,
                          ast::Span span);
/// As BindSetOperation, with `inputs` in place of the operands.
Relation CombineOperands(const Environment& env, const ast::SetOperation& operation,
                         std::vector<Relation> inputs, ast::Span span);
/// Casts the columns of `relations`, which are equally wide, to common types, and names them `ids`.
std::vector<PlanPtr> InCommonTypes(const std::vector<Relation>& relations,
                                   const std::vector<std::string>& ids);
/// Binds the cell at `position` of a row.
using CellBinding = std::function<ExprPtr(QueryBinder&, const ast::Expr& cell, size_t position)>;
Relation BindValues(const Environment& env, const ast::Values& values,
                    const CellBinding& bind = {});
Relation BindDescribe(const Environment& env, const ast::Describe& describe);
Relation BindShow(const Environment& env, const ast::Show& show, ast::Span span);
/// Returns null unless `path` names a view of information_schema. If it begins with a database's
/// name, the view lists only that database.
PlanPtr InformationSchema(const Environment& env, const ast::Names& path);

/// Renames the first columns to `names`, and numbers the names that repeat.
Relation WithColumnNames(const Environment& env, Relation relation, const ast::Names& names);
/// Keeps the columns that `*` stands for, and qualifies and renames them as `alias` says.
Relation ApplyAlias(const Environment& env, Relation relation, const ast::Alias& alias,
                    const std::string& default_name = "");
/// Binds a use, at `span`, of a table or a view. Its columns get new ids.
Relation BindEntry(const Environment& env, const Catalog::Entry<Catalog::Relational>& entry,
                   ast::Span span, const std::string& table);
/// Binds the table or view that `path` names, if there is one. `table` qualifies its columns.
std::optional<Relation> CatalogRows(const Environment& env, const ast::Names& path,
                                    const std::string& table, ast::Span span);
/// As CatalogRows, for a name that does not come from SQL text. The plan has the columns' own
/// names. `name` is never taken for a file's path. Throws a query error if it is unknown.
PlanPtr BindTableName(Statement& statement, const std::vector<std::string>& name);
Relation BindNamedTable(const Environment& env, const ast::NamedTable& item,
                        const ast::Alias& alias, ast::Span span);

Relation BindTableFunction(const Environment& env, const ast::TableRef& table);
/// Opens files once, however often the statement names them.
PlanPtr ReadOnce(const Environment& env, const std::string& reader, const OptionValue& locations,
                 const Options& options);
/// Whether the item turns lists into rows, as unnest and range do.
bool IsUnnest(const Environment& env, const ast::TableRef& table);
/// Repeats each row of `left` for each element of the lists of `table`. Only the elements are among
/// the result's visible columns.
Relation BindUnnest(const Environment& env, const Relation& left, const ast::TableRef& table,
                    bool keeps_empty);

Relation BindJoin(const Environment& env, const ast::Join& join, ast::Span span);
/// As BindJoin, with these in place of the join's sides.
Relation JoinRelations(const Environment& env, const ast::Join& join, Relation left, Relation right,
                       ast::Span span);
/// `conditions` are over the columns of both sides. Exactly one is an inequality between them.
PlanPtr JoinAsof(const Environment& env, const PlanPtr& left, const PlanPtr& right, JoinKind kind,
                 const std::vector<ExprPtr>& conditions, ast::Span span);
Relation BindPivot(const Environment& env, const ast::Pivot& pivot, ast::Span span);
Relation BindUnpivot(const Environment& env, const ast::Unpivot& unpivot, ast::Span span);
Relation BindMatchRecognize(const Environment& env, const ast::MatchRecognize& clause);
Relation ApplySample(const Environment& env, const Relation& rows, const ast::Sample& sample);

}  // namespace tammar::internal::sql

// The items of FROM, and the names of tables.
#include <filesystem>

#include "core/ascii.h"
#include "plan/rewrite.h"
#include "sql/binder.h"
#include "sql/client.h"
#include "sql/naming.h"
#include "sql/stored_views.h"

namespace tammar::internal::sql {
namespace {

Relation ViewRows(const Environment& env, const QualifiedName& name, const ViewEntry& view,
                  ast::Span span) {
  const auto [entry, is_new] = env.statement->views.try_emplace(name.Key());
  if (!is_new) {
    if (!entry->second.plan) env.Fail(span, "the view refers to itself");
    return entry->second;
  }
  Environment inner = env.Inside(view.source, span, Cat("the view '", name.name, "'"));
  inner.own_catalog = view.names;
  inner.ctes = nullptr;
  inner.outer = nullptr;
  try {
    entry->second = WithColumnNames(inner, BindQuery(inner, *view.query), view.columns);
  } catch (const Error&) {
    // An unused CTE swallows this error, so a later use of the view must be able to bind it again.
    env.statement->views.erase(entry);
    throw;
  }
  return entry->second;
}

// The file's name without its extensions, which qualifies the columns of a path without an alias.
std::string Stem(std::string_view location) {
  while (location.ends_with('/')) location.remove_suffix(1);
  location.remove_prefix(location.rfind('/') + 1);
  return AsciiLower(location.substr(0, location.find('.')));
}

bool PathExists(const std::string& location) {
  std::error_code ignored;
  return std::filesystem::exists(location, ignored);
}

// Reads the files that `path` names, or returns null if it looks like a table's name.
PlanPtr ReadPath(const Environment& env, const ast::Names& path, ast::Span span) {
  if (path.size() == 1 && !path[0].is_quoted) return nullptr;
  const std::string location = PathText(path);
  if (const std::optional<std::string> reader = env.statement->host->ReaderFor(location)) {
    return ReadOnce(env, *reader, location, {});
  }
  if (PathExists(location) || location.find('/') != std::string::npos) {
    env.Fail(span, "no Parquet, CSV, JSON or Arrow file has this path; for others call a reader");
  }
  return nullptr;
}

[[noreturn]] void FailUnknownTable(const Environment& env, const ast::Names& path, ast::Span span) {
  const std::string name = PathText(path);
  const Catalog& context = env.statement->catalog;
  if (env.own_catalog && context.Find(context.relations, path) != nullptr) {
    env.Fail(span, "a view of an attached database cannot read '", name,
             "', which lasts only as long as the context");
  }
  if (env.has_all_rights() && PathExists(name)) {
    env.Fail(span, "unknown table '", name, "'; a path needs quotes, as in '", name, "'");
  }
  std::vector<std::string> known;
  for (const Ctes* ctes = env.ctes.get(); ctes != nullptr; ctes = ctes->enclosing.get()) {
    for (const auto& [cte, rows] : ctes->own) known.push_back(cte);
  }
  for (const auto& [key, entry] : env.catalog().relations) known.push_back(key);
  for (const QualifiedName& table : AttachedTables(env.catalog())) known.push_back(table.Key());
  for (const QualifiedName& view : StoredViews(env.catalog())) known.push_back(view.Key());
  // A view that is being bound cannot read itself, and may not even exist yet.
  for (const auto& [key, view] : env.statement->views) {
    if (!view.plan) std::erase(known, key);
  }
  env.FailUnknown(span, "table", name, known);
}

Relation BindTableWithoutSample(const Environment& env, const ast::TableRef& table) {
  const auto aliased = [&](Relation rows, const std::string& default_name = "") {
    if (!table.alias.name && default_name.empty()) return rows;
    return ApplyAlias(env, WithColumnNames(env, ApplyAlias(env, std::move(rows), {}), {}),
                      table.alias, default_name);
  };
  const auto& node = table.node;
  if (const auto* named = std::get_if<ast::NamedTable>(&node)) {
    return BindNamedTable(env, *named, table.alias, table.span);
  }
  if (const auto* query = std::get_if<ast::QueryPtr>(&node)) {
    return aliased(BindQuery(env, **query), "unnamed_subquery");
  }
  if (const auto* inner = std::get_if<ast::TableRefPtr>(&node)) {
    return aliased(BindTable(env, **inner));
  }
  if (const auto* join = std::get_if<ast::Join>(&node)) {
    return aliased(BindJoin(env, *join, table.span));
  }
  if (const auto* pivot = std::get_if<ast::Pivot>(&node)) {
    return aliased(BindPivot(env, *pivot, table.span));
  }
  if (const auto* unpivot = std::get_if<ast::Unpivot>(&node)) {
    return aliased(BindUnpivot(env, *unpivot, table.span));
  }
  if (const auto* clause = std::get_if<ast::MatchRecognize>(&node)) {
    return aliased(BindMatchRecognize(env, *clause));
  }
  return BindTableFunction(env, table);
}

}  // namespace

Relation BindTable(const Environment& env, const ast::TableRef& table) {
  return env.WithErrorPosition(table.span, [&] {
    const Relation rows = BindTableWithoutSample(env, table);
    return table.sample ? ApplySample(env, rows, *table.sample) : rows;
  });
}

Relation WithColumnNames(const Environment& env, Relation relation, const ast::Names& names) {
  std::vector<std::string> wanted = relation.names();
  if (names.size() > wanted.size()) {
    env.Fail(names[wanted.size()].span, "there are ", names.size(), " names for ", wanted.size(),
             " columns");
  }
  for (size_t i = 0; i < names.size(); ++i) {
    wanted[i] = names[i].text;
    relation.columns[i].function_name.clear();
  }
  wanted = UniqueNames(wanted);
  for (size_t i = 0; i < wanted.size(); ++i) relation.columns[i].name = std::move(wanted[i]);
  return relation;
}

Relation ApplyAlias(const Environment& env, Relation relation, const ast::Alias& alias,
                    const std::string& default_name) {
  std::erase_if(relation.columns, [](const Attribute& column) { return column.is_qualified_only; });
  const std::string name = alias.name ? AsciiLower(alias.name.text) : default_name;
  for (Attribute& column : relation.columns) {
    column.table = name;
    column.schema.clear();
  }
  return alias.columns.empty() ? relation
                               : WithColumnNames(env, std::move(relation), alias.columns);
}

Relation BindEntry(const Environment& env, const Catalog::Entry<Catalog::Relational>& entry,
                   ast::Span span, const std::string& table) {
  if (const auto* view = std::get_if<ViewEntry>(&entry.definition)) {
    return env.Instance(ViewRows(env, entry.name, *view, span), table);
  }
  const auto& stored = std::get<TableEntry>(entry.definition);
  if (stored.lake && stored.lake->is_written) {
    return env.Instance(LakeRows(env, OpenNewestVersion(env, entry.name, *stored.lake)), table);
  }
  Relation rows = env.Instance(stored.Rows(), table);
  for (size_t i = 0; stored.constraints && i < rows.columns.size(); ++i) {
    rows.columns[i].collation = (*stored.constraints)[i].collation;
  }
  return rows;
}

std::optional<Relation> CatalogRows(const Environment& env, const ast::Names& path,
                                    const std::string& table, ast::Span span) {
  const Catalog& catalog = env.catalog();
  const auto in_schema = [&](Relation rows, const std::string& schema) {
    for (Attribute& column : rows.columns) column.schema = schema;
    return rows;
  };
  if (const LakeTablePtr attached = OpenAttached(env, path)) {
    return in_schema(env.Instance(LakeRows(env, attached), table), catalog.Qualify(path).schema);
  }
  if (const std::optional<RelationalEntry> view = OpenStoredView(env, path)) {
    return in_schema(BindEntry(env, *view, span, table), catalog.Qualify(path).schema);
  }
  if (const auto* entry = catalog.Find(catalog.relations, path)) {
    return in_schema(BindEntry(env, *entry, span, table), entry->name.schema);
  }
  const PlanPtr view = InformationSchema(env, path);
  return view ? std::optional(env.Instance(view, table)) : std::nullopt;
}

PlanPtr BindTableName(Statement& statement, const std::vector<std::string>& name) {
  ast::Names path;
  for (const std::string& part : name) path.push_back({part, /*is_quoted=*/true});
  const std::optional<Relation> rows = CatalogRows(Environment(statement), path, "", {});
  if (!rows) {
    std::vector<std::string> known;
    for (const auto& [key, entry] : statement.catalog.relations) known.push_back(key);
    FailUnknown("table", PathText(path), known);
  }
  std::vector<NamedExpr> columns;
  for (const Attribute& column : rows->columns) {
    columns.push_back({column.name, ColumnRef(column.id)});
  }
  return Projected(rows->plan, std::move(columns));
}

Relation BindNamedTable(const Environment& env, const ast::NamedTable& item,
                        const ast::Alias& alias, ast::Span span) {
  const ast::Names& path = item.path;
  const std::string table = AsciiLower(alias.name ? alias.name.text : path.back().text);
  const auto named = [&](Relation rows) {
    return alias.columns.empty() ? rows : WithColumnNames(env, std::move(rows), alias.columns);
  };
  if (item.at) {
    return named(env.Instance(LakeRows(env, OpenPastVersion(env, path, *item.at)), table));
  }
  if (const std::optional<Relation> cte = FindCte(env, path)) {
    return named(env.Instance(*cte, table));
  }
  if (std::optional<Relation> rows = CatalogRows(env, path, table, span)) {
    for (Attribute& column : rows->columns) column.schema = alias.name ? "" : column.schema;
    return named(*std::move(rows));
  }
  const PlanPtr files = MayReadFiles(env, item) ? ReadPath(env, path, span) : nullptr;
  if (!files) FailUnknownTable(env, path, span);
  return named(env.Instance(files, alias.name ? table : Stem(PathText(path))));
}

}  // namespace tammar::internal::sql

#include "sql/stored_views.h"

#include "expr/calendar.h"
#include "sql/parser.h"

namespace tammar::internal::sql {
namespace {

// Null unless the text is one query.
ast::QueryPtr ParseViewQuery(const Source& source) {
  try {
    const Script script = ParseScript(source);
    const auto* query = std::get_if<ast::QueryPtr>(&script.statements[0].node);
    const bool is_plain = script.statements.size() == 1 && script.parameters.empty();
    return query != nullptr && is_plain ? *query : nullptr;
  } catch (const Error& error) {
    if (error.fault() != Fault::kQuery) throw;
    return nullptr;
  }
}

}  // namespace

std::optional<RelationalEntry> OpenStoredView(const Environment& env, const ast::Names& path) {
  if (env.catalog().attachments.empty()) return std::nullopt;
  return OpenStoredView(env, env.catalog().Qualify(path), SpanOf(path));
}

std::optional<RelationalEntry> OpenStoredView(const Environment& env, const QualifiedName& name,
                                              ast::Span span) {
  const std::optional<AttachedName> place = FindAttached(env.catalog(), name);
  if (!place) return std::nullopt;
  const std::optional<StoredView> stored = place->database.tables->OpenView(place->name);
  if (!stored) return std::nullopt;
  ViewEntry view{.source = Source(stored->sql),
                 .names = CatalogOfView(env.statement->catalog, *place, stored->database)};
  view.query = ParseViewQuery(view.source);
  if (!view.query) env.Fail(span, "the stored text of the view '", name.name, "' is no query");
  view.text = stored->sql;
  for (const std::string& column : stored->columns) view.columns.push_back({column, true});
  return RelationalEntry{place->Qualified(), std::move(view)};
}

std::vector<QualifiedName> StoredViews(const Catalog& catalog) {
  return AttachedObjects(catalog, &LakeCatalog::Views);
}

std::shared_ptr<const Catalog> CatalogOfView(const Catalog& catalog, const AttachedName& place,
                                             const std::string& database) {
  auto names = std::make_shared<Catalog>(catalog);
  names->relations.clear();
  names->schemas = {kMainSchema};
  names->attachments[database] = place.database;
  names->current_schema = Cat(database, '.', place.name.schema);
  return names;
}

void CreateStoredView(const Environment& env, const ast::Create& create,
                      const std::function<void()>& check) {
  const AttachedName place = PlaceToWrite(env, create.path);
  const LakeCatalog& catalog = *place.database.tables;
  const bool is_table = OpenAttached(env, create.path) != nullptr;
  const auto fail = [&] { env.Fail(SpanOf(create.path), "a table or view of this name exists"); };
  if (!create.or_replace && (is_table || catalog.OpenView(place.name))) {
    if (create.if_not_exists) return;
    fail();
  }
  // Replacing a table would delete its rows and all its versions.
  if (is_table) {
    env.Fail(SpanOf(create.path), "a view cannot replace a table; use DROP TABLE first");
  }
  check();
  StoredView view{.sql = std::string(env.source.TextOf(create.query_span)),
                  .database = place.database.name};
  for (const ast::Name& column : create.column_names) view.columns.push_back(column.text);
  const bool is_stored = catalog.PutView(place.name, view, create.or_replace);
  if (!is_stored && !create.if_not_exists) fail();
}

void DropStoredView(const Environment& env, const ast::Names& path) {
  const AttachedName place = PlaceToWrite(env, path);
  place.database.tables->DropView(place.name);
}

void RenameStoredView(const Environment& env, const ast::Alter& alter) {
  const AttachedName place = PlaceToWrite(env, alter.path);
  const LakeCatalog& catalog = *place.database.tables;
  const LakeName renamed{place.name.schema, alter.new_name.text};
  const std::optional<StoredView> view = catalog.OpenView(place.name);
  if (!view) throw WriteConflict(Cat("view '", place.name.table, "'"));
  const bool is_stored = !catalog.Open(renamed) && catalog.PutView(renamed, *view, false);
  if (!is_stored) env.Fail(alter.new_name.span, "a table or view of this name exists");
  catalog.DropView(place.name);
}

}  // namespace tammar::internal::sql

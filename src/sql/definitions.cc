// CREATE and DROP.
#include "sql/definitions.h"

#include <algorithm>

#include "core/ascii.h"
#include "plan/lakes.h"
#include "plan/rewrite.h"
#include "sql/binder.h"
#include "sql/constants.h"
#include "sql/lake_definitions.h"
#include "sql/query_binder.h"
#include "sql/stored_views.h"

namespace tammar::internal::sql {
namespace {

using enum ast::ObjectKind;

std::string_view WordFor(ast::ObjectKind kind) {
  static constexpr std::array kWords = {"table", "view", "schema", "macro", "type", "database"};
  return kWords[static_cast<size_t>(kind)];
}

std::string SchemaName(const Catalog& catalog, ast::Names path) {
  path.emplace_back();
  return catalog.Qualify(path).schema;
}

bool Exists(const Catalog& catalog, ast::ObjectKind kind, const QualifiedName& name) {
  if (kind == kMacro) return catalog.macros.contains(name.Key());
  if (kind == kType) return catalog.types.contains(name.Key());
  return catalog.relations.contains(name.Key());
}

ViewEntry DefineView(const Environment& env, const ast::Create& create, const QualifiedName& name) {
  const ViewEntry view{env.source, create.query, std::string(env.source.TextOf(create.query_span)),
                       create.column_names};
  // The query is bound once now, to report its errors. The view is entered as being bound, since at
  // each later use its own name can only mean itself, even if a table has that name now.
  Catalog with_view = env.catalog();
  const std::optional<AttachedName> place = FindAttached(env.catalog(), name);
  if (!place) Catalog::Put(with_view.relations, name, view);
  const Parameters none;
  Statement trial(env.source, with_view, env.statement->host, none);
  trial.views[name.Key()] = {};
  Environment inner(trial);
  if (place) inner.own_catalog = CatalogOfView(with_view, *place, place->database.name);
  WithColumnNames(inner, BindQuery(inner, *view.query), view.columns);
  return view;
}

// The table's plan is still the query. The caller runs it and stores the rows.
TableEntry TableFromQuery(const Environment& env, const ast::Create& create) {
  const Relation query = WithColumnNames(env, BindQuery(env, *create.query), create.column_names);
  std::vector<ColumnConstraints> constraints;
  std::vector<NamedExpr> columns;
  for (const Attribute& column : query.columns) {
    constraints.push_back({.collation = column.collation});
    const ExprPtr value = ColumnRef(column.id);
    columns.push_back({column.name, query.TypeOf(column).is(TypeId::kNull)
                                        ? CastTo(value, TypeId::kInt32)
                                        : value});
  }
  return {{Projected(query.plan, std::move(columns))},
          std::make_shared<const std::vector<ColumnConstraints>>(std::move(constraints))};
}

TableEntry EmptyTable(const Environment& env, const ast::Create& create) {
  std::vector<Field> fields;
  std::vector<ColumnConstraints> constraints;
  NameSet names;
  for (const ast::ColumnDefinition& column : create.columns) {
    const bool is_new = names.insert(AsciiLower(column.name.text)).second;
    if (!is_new) env.Fail(column.name.span, "the table has two columns of this name");
    fields.push_back({column.name.text, env.Resolve(column.type)});
    constraints.push_back(BindConstraints(env, column));
  }
  return {{EmptyPlan(MakeSchema(std::move(fields)))},
          std::make_shared<const std::vector<ColumnConstraints>>(std::move(constraints))};
}

// Under listed columns, a query's values go by position and are cast, as in INSERT.
TableEntry DefineTable(const Environment& env, const ast::Create& create) {
  if (create.columns.empty()) return TableFromQuery(env, create);
  TableEntry table = EmptyTable(env, create);
  if (!create.query) return table;
  const Relation query = BindQuery(env, *create.query);
  const std::vector<Field> fields = table.segments[0]->schema->fields();
  if (query.columns.size() != fields.size()) {
    env.Fail(create.query->span, "the query has ", query.columns.size(), " values for ",
             fields.size(), " columns");
  }
  std::vector<NamedExpr> columns;
  for (size_t i = 0; i < fields.size(); ++i) {
    const ExprPtr value = CastTo(ColumnRef(query.columns[i].id), fields[i].type);
    const bool is_not_null = (*table.constraints)[i].is_not_null;
    columns.push_back({fields[i].name, is_not_null ? NeverNull(value, fields[i]) : value});
  }
  table.segments = {Projected(query.plan, std::move(columns))};
  return table;
}

// TEMP keeps an object in the context, even while an attached database is the current one. The
// temporary objects of a server's client go into its private schema.
QualifiedName NameToCreate(const Environment& env, const ast::Create& create) {
  QualifiedName name = env.catalog().Qualify(create.path);
  if (!create.is_temporary) return name;
  const bool is_private = env.catalog().schemas.contains(kTemporarySchema);
  if (!FindAttached(env.catalog(), name)) {
    return {is_private ? kTemporarySchema : name.schema, name.name};
  }
  if (create.path.size() > 1) {
    env.Fail(SpanOf(create.path), "an attached database holds nothing that is temporary");
  }
  // The bare name would still mean the lake's table or view, even in DROP.
  const bool is_relation = create.kind == kTable || create.kind == kView;
  if (is_relation && (OpenAttached(env, create.path) || OpenStoredView(env, create.path))) {
    env.Fail(SpanOf(create.path), "a table or view of this name exists in ", name.schema);
  }
  return {is_private ? kTemporarySchema : kMainSchema, name.name};
}

void CreateInLake(const Environment& env, const ast::Create& create, const QualifiedName& name) {
  if (create.kind == kTable) {
    CreateLakeTable(env, create, [&] { return DefineTable(env, create); });
  } else if (create.kind == kView) {
    CreateStoredView(env, create, [&] { DefineView(env, create, name); });
  } else {
    env.Fail(SpanOf(create.path), "an attached database holds only tables and views; make the ",
             WordFor(create.kind), " TEMP, or put it into memory.main");
  }
}

CatalogChange CreateSchema(const Environment& env, const ast::Create& create) {
  const std::string name = SchemaName(env.catalog(), create.path);
  if (const std::optional<AttachedName> attached = FindAttached(env.catalog(), {name, ""})) {
    CreateLakeSchema(env, create, *attached);
    return NoChange;
  }
  const bool is_taken = env.catalog().schemas.contains(name) || name == "information_schema";
  if (is_taken && !create.if_not_exists) {
    env.Fail(SpanOf(create.path), "a schema of this name exists");
  }
  return [name](Catalog& catalog) { catalog.schemas.insert(name); };
}

CatalogChange DropSchema(const Environment& env, const ast::Drop& drop, const ast::Names& path) {
  const Catalog& known = env.catalog();
  const std::string name = SchemaName(known, path);
  if (const std::optional<AttachedName> attached = FindAttached(known, {name, ""})) {
    DropLakeSchema(env, drop, *attached, SpanOf(path));
    return NoChange;
  }
  if (name == kMainSchema) env.Fail(SpanOf(path), "the schema 'main' cannot be dropped");
  if (!known.schemas.contains(name) && !drop.if_exists) {
    env.FailUnknown(SpanOf(path), "schema", name, {});
  }
  const auto is_inside = [name](const auto& entry) { return entry.second->name.schema == name; };
  const bool has_objects = std::ranges::any_of(known.relations, is_inside) ||
                           std::ranges::any_of(known.macros, is_inside) ||
                           std::ranges::any_of(known.types, is_inside);
  if (has_objects && !drop.cascade) {
    env.Fail(SpanOf(path), "the schema is not empty; drop what it holds, or add CASCADE");
  }
  return [name, is_inside](Catalog& catalog) {
    std::erase_if(catalog.relations, is_inside);
    std::erase_if(catalog.macros, is_inside);
    std::erase_if(catalog.types, is_inside);
    catalog.schemas.erase(name);
    if (catalog.current_schema == name) catalog.current_schema = kMainSchema;
  };
}

template <class Definition>
CatalogChange DropFrom(const Environment& env, const ast::Drop& drop, const ast::Names& path,
                       Catalog::Entries<Definition> Catalog::* entries) {
  const auto* entry = env.catalog().Find(env.catalog().*entries, path);
  if (entry == nullptr && !drop.if_exists) {
    env.FailUnknown(SpanOf(path), WordFor(drop.kind), PathText(path), {});
  }
  if (entry == nullptr) return NoChange;
  return [entries, key = entry->name.Key()](Catalog& catalog) { (catalog.*entries).erase(key); };
}

[[noreturn]] void FailOtherKind(const Environment& env, const ast::Drop& drop,
                                const ast::Names& path) {
  env.Fail(SpanOf(path), "it is no ", WordFor(drop.kind), ", so use DROP ",
           drop.kind == kTable ? "VIEW" : "TABLE");
}

// Drops a table or view of an attached database. Returns false if `path` names none.
bool DropFromLake(const Environment& env, const ast::Drop& drop, const ast::Names& path) {
  const std::optional<AttachedName> place =
      FindAttached(env.catalog(), env.catalog().Qualify(path));
  if (!place) return false;
  if (OpenAttached(env, path)) {
    if (drop.kind != kTable) FailOtherKind(env, drop, path);
    DropLakeTable(env, path);
    return true;
  }
  // The view is not opened, so that one which cannot be read can still be dropped.
  const auto is_named = [&](const std::string& view) {
    return AsciiLower(view) == AsciiLower(place->name.table);
  };
  if (std::ranges::none_of(place->database.tables->Views(place->name.schema), is_named)) {
    return false;
  }
  if (drop.kind != kView) FailOtherKind(env, drop, path);
  DropStoredView(env, path);
  return true;
}

CatalogChange DropOne(const Environment& env, const ast::Drop& drop, const ast::Names& path) {
  if (drop.kind == kSchema) return DropSchema(env, drop, path);
  if (drop.kind == kDatabase) return BindDetach(env, drop, path[0]);
  if (drop.kind == kMacro) return DropFrom(env, drop, path, &Catalog::macros);
  if (drop.kind == kType) return DropFrom(env, drop, path, &Catalog::types);
  const bool is_dropped = DropFromLake(env, drop, path);
  if (is_dropped) return NoChange;
  if (const auto* entry = env.catalog().Find(env.catalog().relations, path)) {
    // A registered table can be dropped by DROP TABLE or by DROP VIEW.
    const auto* table = std::get_if<TableEntry>(&entry->definition);
    const bool is_other =
        table == nullptr ? drop.kind == kTable : table->constraints && drop.kind == kView;
    if (is_other) FailOtherKind(env, drop, path);
  }
  return DropFrom(env, drop, path, &Catalog::relations);
}

}  // namespace

ColumnConstraints BindConstraints(const Environment& env, const ast::ColumnDefinition& column) {
  const Type type = env.Resolve(column.type);
  ColumnConstraints declared{.is_not_null = column.is_not_null, .collation = column.collation};
  // Typing the key refuses an unknown collation, or one that does not suit the type.
  env.statement->TypeOf(Collations::KeyUnder(CastTo(Literal(Value()), type), column.collation));
  if (!column.default_value) return declared;
  QueryBinder binder(env, NoTable(), {"DEFAULT"});
  declared.default_value = CastTo(binder.Bind(*column.default_value), type);
  if (binder.subqueries().AnyIn(declared.default_value)) {
    env.Refuse(column.default_value->span, "a subquery in DEFAULT");
  }
  // Typing the default reports an impossible cast now, before any INSERT needs it.
  env.statement->TypeOf(declared.default_value);
  return declared;
}

CatalogChange BindCreate(const Environment& env, const ast::Create& create, ast::Span span) {
  if (create.kind == kSchema) return CreateSchema(env, create);
  const Catalog& known = env.catalog();
  const QualifiedName name = NameToCreate(env, create);
  CheckSchemaExists(env, name.schema, SpanOf(create.path));
  if (FindAttached(known, name)) {
    CreateInLake(env, create, name);
    return NoChange;
  }
  if (!create.partition_by.empty()) {
    env.Fail(create.partition_by[0]->span, "only a table of an attached database has partitions");
  }
  if (Exists(known, create.kind, name) && !create.or_replace) {
    if (create.if_not_exists) return NoChange;
    const bool is_relation = create.kind == kTable || create.kind == kView;
    env.Fail(SpanOf(create.path), "a ", is_relation ? "table or view" : WordFor(create.kind),
             " of this name exists");
  }
  if (create.kind == kMacro) {
    return [name, macro = MacroEntry{env.source, create.macros}](Catalog& it) {
      Catalog::Put(it.macros, name, macro);
    };
  }
  if (create.kind == kType) {
    if (!create.type) env.Refuse(span, "a type that is made from a query");
    return [name, type = env.Resolve(*create.type)](Catalog& it) {
      Catalog::Put(it.types, name, type);
    };
  }
  Catalog::Relational definition;
  if (create.kind == kView) {
    definition = DefineView(env, create, name);
  } else {
    TableEntry table = DefineTable(env, create);
    if (create.query) table.segments = {env.statement->host->Store(table.segments[0])};
    definition = std::move(table);
  }
  return [name, definition](Catalog& it) { Catalog::Put(it.relations, name, definition); };
}

CatalogChange BindDrop(const Environment& env, const ast::Drop& drop) {
  std::vector<CatalogChange> changes;
  for (const ast::Names& path : drop.paths) changes.push_back(DropOne(env, drop, path));
  return [changes](Catalog& catalog) {
    for (const CatalogChange& change : changes) change(catalog);
  };
}

}  // namespace tammar::internal::sql

// Queries about tables: DESCRIBE, SUMMARIZE, SHOW and information_schema.
#include <arrow/type.h>

#include <algorithm>

#include "core/arrow_bridge.h"
#include "core/ascii.h"
#include "expr/nested.h"
#include "io/memory_table.h"
#include "plan/rewrite.h"
#include "sql/binder.h"
#include "sql/expression_binder.h"
#include "sql/stored_views.h"

namespace tammar::internal::sql {
namespace {

using CellRows = std::vector<std::vector<ExprPtr>>;

const Type kText = TypeId::kString;

ExprPtr NullCell() { return Literal(Value()); }

PlanPtr TableOfCells(const std::vector<Field>& fields, CellRows rows) {
  if (rows.empty()) return EmptyPlan(MakeSchema(fields));
  for (std::vector<ExprPtr>& row : rows) {
    for (size_t i = 0; i < fields.size(); ++i) row[i] = CastTo(row[i], fields[i].type);
  }
  return ValuesPlan(Schema(fields).names(), rows);
}

PlanPtr DescriptionOf(const Relation& subject) {
  CellRows rows;
  for (const Attribute& column : subject.columns) {
    rows.push_back({TextLiteral(column.name), TextLiteral(subject.TypeOf(column).ToString()),
                    TextLiteral("YES"), NullCell(), NullCell(), NullCell()});
  }
  return TableOfCells({{"column_name", kText},
                       {"column_type", kText},
                       {"null", kText},
                       {"key", kText},
                       {"default", kText},
                       {"extra", kText}},
                      std::move(rows));
}

// The cells of one column's row in SUMMARIZE, as expressions over aggregates.
std::vector<NamedExpr> SummaryOf(const Attribute& column, const Type& type) {
  const ExprPtr value = ColumnRef(column.id);
  const auto text = [&](bool applies, AggregateCall call) {
    return CastTo(applies ? AggregateRef(std::move(call)) : NullCell(), kText);
  };
  const bool is_number = type.is_numeric();
  const bool has_middle = is_number || type.is(TypeId::kDate) || type.is(TypeId::kTimestamp);
  const auto quantile = [&](double fraction) {
    return text(has_middle, {"approx_quantile", {value, Literal(Value::Double(fraction))}});
  };
  const ExprPtr rows = AggregateRef({"count"});
  const ExprPtr nulls = Call("-", {rows, AggregateRef({"count", {value}})});
  const ExprPtr share = Call("/", {nulls, Call("nullif", {rows, IntegerLiteral(0)})});
  return {
      {"column_name", TextLiteral(column.name)},
      {"column_type", TextLiteral(type.ToString())},
      {"min", text(true, {"min", {value}})},
      {"max", text(true, {"max", {value}})},
      {"approx_unique", AggregateRef({"approx_count_distinct", {value}})},
      {"avg", text(is_number, {"avg", {value}})},
      {"std", text(is_number, {"stddev", {value}})},
      {"q25", quantile(0.25)},
      {"q50", quantile(0.5)},
      {"q75", quantile(0.75)},
      {"count", rows},
      {"null_percentage", CastTo(Call("*", {share, IntegerLiteral(100)}), Type::Decimal(9, 2))}};
}

// Aggregates the table in one pass into a row of lists, with an element for each column, and then
// unnests those into rows.
PlanPtr SummaryOf(const Relation& subject) {
  std::vector<std::vector<NamedExpr>> rows;
  for (const Attribute& column : subject.columns) {
    rows.push_back(SummaryOf(column, subject.TypeOf(column)));
  }
  std::vector<NamedExpr> lists;
  UnnestNode unnest;
  std::vector<std::string> names;
  for (size_t i = 0; i < rows[0].size(); ++i) {
    std::vector<ExprPtr> cells;
    for (const std::vector<NamedExpr>& row : rows) cells.push_back(row[i].expr);
    names.push_back(rows[0][i].name);
    lists.push_back({PrivateName(names[i]), Call("list_value", std::move(cells))});
    unnest.lists.push_back({names[i], ColumnRef(lists[i].name)});
  }
  return Selected(MakePlan(std::move(unnest), {AggregatePlan(subject.plan, {}, lists)}), names);
}

struct DescribedColumn {
  Field field;
  bool is_not_null = false;
};

struct DescribedTable {
  QualifiedName name;
  std::vector<DescribedColumn> columns;
};

// A view whose tables are gone or damaged has no columns.
DescribedTable DescribeEntry(const Environment& env, const RelationalEntry& entry) {
  DescribedTable described{entry.name};
  Relation rows;
  try {
    rows = BindEntry(env, entry, {}, "");
  } catch (const Error& error) {
    const Fault fault = error.fault();
    if (fault != Fault::kQuery && fault != Fault::kIo && fault != Fault::kData) throw;
  }
  const auto* table = std::get_if<TableEntry>(&entry.definition);
  for (size_t i = 0; i < rows.columns.size(); ++i) {
    described.columns.push_back(
        {{rows.columns[i].name, rows.TypeOf(rows.columns[i])},
         table != nullptr && table->constraints && (*table->constraints)[i].is_not_null});
  }
  return described;
}

// The tables and views of the context, and the stored views of attached databases.
std::vector<RelationalEntry> AllEntries(const Environment& env) {
  std::vector<RelationalEntry> entries;
  for (const auto& [key, entry] : env.catalog().relations) entries.push_back(*entry);
  for (const QualifiedName& name : StoredViews(env.catalog())) {
    std::optional<RelationalEntry> view = OpenStoredView(env, name, {});
    if (view) entries.push_back(std::move(*view));
  }
  return entries;
}

std::vector<DescribedTable> DescribeAll(const Environment& env) {
  const Catalog& catalog = env.catalog();
  std::vector<DescribedTable> tables;
  for (const RelationalEntry& entry : AllEntries(env)) tables.push_back(DescribeEntry(env, entry));
  for (const QualifiedName& name : AttachedTables(catalog)) {
    const AttachedName place = FindAttached(catalog, name).value();
    const LakeTablePtr table = place.database.tables->Open(place.name);
    if (!table) continue;  // Another writer has just dropped it.
    std::vector<DescribedColumn>& columns = tables.emplace_back(name).columns;
    for (const auto& field : table->info().schema->fields()) {
      columns.push_back({{field->name(), Type::FromArrow(*field)}, !field->nullable()});
    }
  }
  return tables;
}

// The first cells of a row about `schema`: its database, and its name within that.
std::vector<ExprPtr> NameCells(const Catalog& catalog, const std::string& schema) {
  const std::optional<AttachedName> attached = FindAttached(catalog, {schema, ""});
  if (!attached) return {TextLiteral(kDatabaseName), TextLiteral(schema)};
  return {TextLiteral(schema.substr(0, schema.find('.'))), TextLiteral(attached->name.schema)};
}

std::vector<ExprPtr> NameCells(const Catalog& catalog, const QualifiedName& name) {
  std::vector<ExprPtr> place = NameCells(catalog, name.schema);
  place.push_back(TextLiteral(name.name));
  return place;
}

PlanPtr SchemataView(const Catalog& catalog, const std::string& database,
                     const std::string& schema) {
  CellRows rows;
  const bool has_temporary = std::ranges::any_of(
      catalog.relations, [](const auto& it) { return it.second->name.schema == kTemporarySchema; });
  for (const std::string& name : AllSchemas(catalog)) {
    if (name != kTemporarySchema || has_temporary) rows.push_back(NameCells(catalog, name));
  }
  return TableOfCells({{database, kText}, {schema, kText}}, std::move(rows));
}

PlanPtr DatabaseNames(const Catalog& catalog) {
  CellRows rows = {{TextLiteral(kDatabaseName)}};
  for (const auto& [name, database] : catalog.attachments) rows.push_back({TextLiteral(name)});
  return TableOfCells({{"database_name", kText}}, std::move(rows));
}

PlanPtr TablesView(const Catalog& catalog) {
  CellRows rows;
  for (const auto& [key, entry] : catalog.relations) {
    const auto* table = std::get_if<TableEntry>(&entry->definition);
    rows.push_back(NameCells(catalog, entry->name));
    rows.back().push_back(TextLiteral(table != nullptr ? "BASE TABLE" : "VIEW"));
    rows.back().push_back(
        TextLiteral(table != nullptr && (table->constraints || table->lake) ? "YES" : "NO"));
  }
  for (const QualifiedName& name : AttachedTables(catalog)) {
    const bool is_read_only = FindAttached(catalog, name).value().database.is_read_only;
    rows.push_back(NameCells(catalog, name));
    rows.back().push_back(TextLiteral("BASE TABLE"));
    rows.back().push_back(TextLiteral(is_read_only ? "NO" : "YES"));
  }
  for (const QualifiedName& name : StoredViews(catalog)) {
    std::vector<ExprPtr>& row = rows.emplace_back(NameCells(catalog, name));
    row.insert(row.end(), {TextLiteral("VIEW"), TextLiteral("NO")});
  }
  return TableOfCells({{"table_catalog", kText},
                       {"table_schema", kText},
                       {"table_name", kText},
                       {"table_type", kText},
                       {"is_insertable_into", kText}},
                      std::move(rows));
}

PlanPtr ViewsView(const Environment& env) {
  CellRows rows;
  for (const RelationalEntry& entry : AllEntries(env)) {
    const auto* view = std::get_if<ViewEntry>(&entry.definition);
    if (view == nullptr) continue;
    rows.push_back(NameCells(env.catalog(), entry.name));
    // The text may name paths and hold passwords.
    rows.back().push_back(env.has_all_rights() ? TextLiteral(view->text) : NullCell());
  }
  return TableOfCells({{"table_catalog", kText},
                       {"table_schema", kText},
                       {"table_name", kText},
                       {"view_definition", kText}},
                      std::move(rows));
}

PlanPtr ColumnsView(const Environment& env) {
  CellRows rows;
  for (const auto& [name, columns] : DescribeAll(env)) {
    for (size_t i = 0; i < columns.size(); ++i) {
      const auto& [field, is_not_null] = columns[i];
      const Type& type = field.type;
      const bool is_decimal = type.is(TypeId::kDecimal);
      std::vector<ExprPtr>& row = rows.emplace_back(NameCells(env.catalog(), name));
      row.insert(row.end(), {TextLiteral(field.name), IntegerLiteral(static_cast<int64_t>(i + 1)),
                             TextLiteral(is_not_null ? "NO" : "YES"), TextLiteral(type.ToString()),
                             is_decimal ? IntegerLiteral(type.precision()) : NullCell(),
                             is_decimal ? IntegerLiteral(type.scale()) : NullCell(), NullCell()});
    }
  }
  return TableOfCells({{"table_catalog", kText},
                       {"table_schema", kText},
                       {"table_name", kText},
                       {"column_name", kText},
                       {"ordinal_position", TypeId::kInt32},
                       {"is_nullable", kText},
                       {"data_type", kText},
                       {"numeric_precision", TypeId::kInt32},
                       {"numeric_scale", TypeId::kInt32},
                       {"character_maximum_length", TypeId::kInt32}},
                      std::move(rows));
}

PlanPtr AllTables(const Environment& env) {
  CellRows rows;
  for (const auto& [name, columns] : DescribeAll(env)) {
    std::vector<ExprPtr> names;
    std::vector<ExprPtr> types;
    for (const DescribedColumn& column : columns) {
      names.push_back(TextLiteral(column.field.name));
      types.push_back(TextLiteral(column.field.type.ToString()));
    }
    std::vector<ExprPtr>& row = rows.emplace_back(NameCells(env.catalog(), name));
    row.insert(row.end(),
               {Call("list_value", names), Call("list_value", types), Literal(Value::Bool(false))});
  }
  return TableOfCells({{"database", kText},
                       {"schema", kText},
                       {"name", kText},
                       {"column_names", ListType(kText)},
                       {"column_types", ListType(kText)},
                       {"temporary", TypeId::kBool}},
                      std::move(rows));
}

PlanPtr InformationView(const Environment& env, const std::string& view) {
  if (view == "schemata") return SchemataView(env.catalog(), "catalog_name", "schema_name");
  if (view == "tables") return TablesView(env.catalog());
  if (view == "views") return ViewsView(env);
  if (view == "columns") return ColumnsView(env);
  FailUnknown("view of information_schema", view,
              std::vector<std::string>{"schemata", "tables", "views", "columns"});
}

// What `catalog` has in one database.
std::shared_ptr<const Catalog> OnlyDatabase(const Catalog& catalog, const std::string& database) {
  auto only = std::make_shared<Catalog>(catalog);
  std::erase_if(only->attachments, [&](const auto& it) { return it.first != database; });
  if (!only->attachments.empty()) {
    only->relations.clear();
    only->schemas.clear();
  }
  return only;
}

PlanPtr TableNames(const Environment& env, const ast::Show& show, ast::Span span) {
  const Catalog& catalog = env.catalog();
  ast::Names path = show.path;
  path.emplace_back();
  const std::string schema = catalog.Qualify(path).schema;
  CheckSchemaExists(env, schema, span);
  CellRows rows;
  if (const std::optional<AttachedName> attached = FindAttached(catalog, {schema, ""})) {
    Names names = attached->database.tables->Tables(attached->name.schema);
    const Names views = attached->database.tables->Views(attached->name.schema);
    names.insert(names.end(), views.begin(), views.end());
    std::ranges::sort(names);
    for (const std::string& name : names) rows.push_back({TextLiteral(name)});
  }
  for (const auto& [key, entry] : catalog.relations) {
    const bool is_own = show.path.empty() && entry->name.schema == kTemporarySchema;
    if (entry->name.schema == schema || is_own) rows.push_back({TextLiteral(entry->name.name)});
  }
  return TableOfCells({{"name", kText}}, std::move(rows));
}

}  // namespace

Relation BindDescribe(const Environment& env, const ast::Describe& describe) {
  const Relation subject = BindQuery(env, *describe.subject);
  return env.Instance(describe.summarizes ? SummaryOf(subject) : DescriptionOf(subject));
}

Relation BindShow(const Environment& env, const ast::Show& show, ast::Span span) {
  switch (show.kind) {
    case ast::Show::Kind::kTables:
      return env.Instance(TableNames(env, show, span));
    case ast::Show::Kind::kAllTables:
      return env.Instance(AllTables(env));
    case ast::Show::Kind::kSchemas:
      return env.Instance(SchemataView(env.catalog(), "database_name", "schema_name"));
    case ast::Show::Kind::kHistory:
      return env.Instance(ScanPlan(MemoryTable(LakeTableNamed(env, show.path)->History())));
    default:
      return env.Instance(DatabaseNames(env.catalog()));
  }
}

PlanPtr InformationSchema(const Environment& env, const ast::Names& path) {
  const size_t parts = path.size();
  if (parts < 2 || parts > 3 || AsciiLower(path[parts - 2].text) != "information_schema") {
    return nullptr;
  }
  Environment listed = env;
  if (parts == 3) {
    const std::string database = AsciiLower(path[0].text);
    const bool is_context = database == kDatabaseName || database == "temp";
    if (!is_context && !env.catalog().attachments.contains(database)) {
      env.FailUnknown(path[0].span, "database", path[0].text, {});
    }
    listed.own_catalog = OnlyDatabase(env.catalog(), database);
  }
  return InformationView(listed, AsciiLower(path.back().text));
}

}  // namespace tammar::internal::sql

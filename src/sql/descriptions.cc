// Queries about tables: DESCRIBE, SUMMARIZE, SHOW and information_schema.
#include "expr/calendar.h"
#include "expr/nested.h"
#include "plan/rewrite.h"
#include "sql/binder.h"
#include "sql/expression_binder.h"

namespace tammar::internal::sql {
namespace {

using CellRows = std::vector<std::vector<ExprPtr>>;
using RelationalEntry = Catalog::Entry<Catalog::Relational>;

const Type kText = TypeId::kString;

ExprPtr Absent() { return Literal(Value()); }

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
                    TextLiteral("YES"), Absent(), Absent(), Absent()});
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
    return CastTo(applies ? AggregateRef(std::move(call)) : Absent(), kText);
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

// One pass gives a row of lists, which have an element for each column.
PlanPtr SummaryOf(const Relation& subject) {
  std::vector<std::vector<NamedExpr>> rows;
  for (const Attribute& column : subject.columns)
    rows.push_back(SummaryOf(column, subject.TypeOf(column)));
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

// A view whose tables are gone has no columns.
Relation ColumnsOfEntry(const Environment& env, const RelationalEntry& entry) {
  try {
    return BindEntry(env, entry, {}, "");
  } catch (const Error& error) {
    if (error.fault() != Fault::kQuery && error.fault() != Fault::kIo) throw;
    return {};
  }
}

std::vector<ExprPtr> PlaceOf(const RelationalEntry& entry) {
  return {TextLiteral(kDatabaseName), TextLiteral(entry.name.schema), TextLiteral(entry.name.name)};
}

PlanPtr SchemataView(const Catalog& catalog, const std::string& database,
                     const std::string& schema) {
  CellRows rows;
  for (const std::string& name : catalog.schemas)
    rows.push_back({TextLiteral(kDatabaseName), TextLiteral(name)});
  return TableOfCells({{database, kText}, {schema, kText}}, std::move(rows));
}

PlanPtr TablesView(const Catalog& catalog) {
  CellRows rows;
  for (const auto& [key, entry] : catalog.relations) {
    const auto* table = std::get_if<TableEntry>(&entry->definition);
    rows.push_back(PlaceOf(*entry));
    rows.back().push_back(TextLiteral(table != nullptr ? "BASE TABLE" : "VIEW"));
    rows.back().push_back(TextLiteral(table != nullptr && table->rules ? "YES" : "NO"));
  }
  return TableOfCells({{"table_catalog", kText},
                       {"table_schema", kText},
                       {"table_name", kText},
                       {"table_type", kText},
                       {"is_insertable_into", kText}},
                      std::move(rows));
}

PlanPtr ViewsView(const Catalog& catalog) {
  CellRows rows;
  for (const auto& [key, entry] : catalog.relations) {
    const auto* view = std::get_if<ViewEntry>(&entry->definition);
    if (view == nullptr) continue;
    rows.push_back(PlaceOf(*entry));
    rows.back().push_back(TextLiteral(std::string(view->source.TextOf(view->query->span))));
  }
  return TableOfCells({{"table_catalog", kText},
                       {"table_schema", kText},
                       {"table_name", kText},
                       {"view_definition", kText}},
                      std::move(rows));
}

PlanPtr ColumnsView(const Environment& env) {
  CellRows rows;
  for (const auto& [key, entry] : env.catalog().relations) {
    const Relation relation = ColumnsOfEntry(env, *entry);
    const auto* table = std::get_if<TableEntry>(&entry->definition);
    for (size_t i = 0; i < relation.columns.size(); ++i) {
      const Type& type = relation.TypeOf(relation.columns[i]);
      const bool is_decimal = type.is(TypeId::kDecimal);
      const bool is_not_null = table != nullptr && table->rules && (*table->rules)[i].is_not_null;
      std::vector<ExprPtr>& row = rows.emplace_back(PlaceOf(*entry));
      row.insert(row.end(), {TextLiteral(relation.columns[i].name),
                             IntegerLiteral(static_cast<int64_t>(i + 1)),
                             TextLiteral(is_not_null ? "NO" : "YES"), TextLiteral(type.ToString()),
                             is_decimal ? IntegerLiteral(type.precision()) : Absent(),
                             is_decimal ? IntegerLiteral(type.scale()) : Absent()});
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
                       {"numeric_scale", TypeId::kInt32}},
                      std::move(rows));
}

PlanPtr AllTables(const Environment& env) {
  CellRows rows;
  for (const auto& [key, entry] : env.catalog().relations) {
    const Relation relation = ColumnsOfEntry(env, *entry);
    std::vector<ExprPtr> names;
    std::vector<ExprPtr> types;
    for (const Attribute& column : relation.columns) {
      names.push_back(TextLiteral(column.name));
      types.push_back(TextLiteral(relation.TypeOf(column).ToString()));
    }
    std::vector<ExprPtr>& row = rows.emplace_back(PlaceOf(*entry));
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

PlanPtr TableNames(const Environment& env, const ast::Show& show, ast::Span span) {
  const Catalog& catalog = env.catalog();
  ast::Names path = show.schema;
  path.emplace_back();
  const std::string schema = catalog.Qualify(path).schema;
  if (!catalog.schemas.contains(schema)) {
    env.FailUnknown(span, "schema", schema,
                    std::vector(catalog.schemas.begin(), catalog.schemas.end()));
  }
  CellRows rows;
  for (const auto& [key, entry] : catalog.relations) {
    if (entry->name.schema == schema) rows.push_back({TextLiteral(entry->name.name)});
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
    default:
      return env.Instance(TableOfCells({{"database_name", kText}}, {{TextLiteral(kDatabaseName)}}));
  }
}

PlanPtr InformationSchema(const Environment& env, const QualifiedName& name) {
  if (name.schema != "information_schema") return nullptr;
  const std::string view = AsciiLower(name.name);
  if (view == "schemata") return SchemataView(env.catalog(), "catalog_name", "schema_name");
  if (view == "tables") return TablesView(env.catalog());
  if (view == "views") return ViewsView(env.catalog());
  if (view == "columns") return ColumnsView(env);
  FailUnknown("view of information_schema", view,
              std::vector<std::string>{"schemata", "tables", "views", "columns"});
}

}  // namespace tammar::internal::sql

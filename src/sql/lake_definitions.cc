#include "sql/lake_definitions.h"

#include <arrow/type.h>

#include <algorithm>

#include "core/ascii.h"
#include "expr/result_types.h"
#include "plan/lakes.h"
#include "plan/rewrite.h"
#include "sql/constants.h"

namespace tammar::internal::sql {
namespace {

// An entry of PARTITIONED BY as text, in the form that LakeCatalog::Define takes.
std::string PartitionText(const Environment& env, const ast::Expr& node) {
  using enum ast::Expr::Kind;
  if (node.is(kNumber)) return node.text;
  if (node.is(kName)) return PathText(node.path);
  if (!node.is(kCall)) {
    env.Fail(node.span, "a partition is a column, or a transform such as day(ts)");
  }
  Names arguments;
  for (const ast::ExprPtr& argument : node.args) arguments.push_back(PartitionText(env, *argument));
  return Cat(node.text, '(', JoinText(arguments), ')');
}

std::shared_ptr<arrow::Schema> LakeColumnsOf(const TableEntry& table) {
  arrow::FieldVector fields = ResultSchema(*table.segments[0]->schema)->fields();
  for (size_t i = 0; i < fields.size(); ++i) {
    fields[i] = fields[i]->WithNullable(!(*table.constraints)[i].is_not_null);
  }
  return arrow::schema(std::move(fields));
}

}  // namespace

CatalogChange BindAttach(const Environment& env, const ast::Attach& attach) {
  const Catalog& known = env.catalog();
  const std::string name = AsciiLower(attach.name.text);
  const bool is_attached = known.attachments.contains(name);
  if (is_attached && attach.if_not_exists) return NoChange;
  const auto is_inside = [&](const std::string& it) {
    return it == name || it.starts_with(name + '.');
  };
  const bool is_reserved = name == kDatabaseName || name == "temp" || name == "information_schema";
  if ((is_attached && !attach.or_replace) || is_reserved ||
      std::ranges::any_of(known.schemas, is_inside)) {
    env.Fail(attach.name.span, "a database or a schema of this name exists");
  }
  if (name.find('.') != std::string::npos) {
    env.Fail(attach.name.span, "a database's name cannot hold a dot");
  }
  Attachment database{.name = name};
  Options options;
  for (Option& option : OptionConstants(env, attach.options)) {
    if (option.name != "read_only") {
      options.push_back(std::move(option));
    } else if (const auto* flag = std::get_if<bool>(&option.value)) {
      database.is_read_only = *flag;
    } else {
      env.Fail(attach.name.span, "READ_ONLY is true or false");
    }
  }
  database.tables = env.statement->host->Attach(TextConstant(env, *attach.location), options);
  return [name, database](Catalog& catalog) { catalog.attachments[name] = database; };
}

CatalogChange BindDetach(const Environment& env, const ast::Drop& drop, const ast::Name& name) {
  const std::string key = AsciiLower(name.text);
  if (!env.catalog().attachments.contains(key) && !drop.if_exists) {
    env.FailUnknown(name.span, "database", name.text, {});
  }
  return [key](Catalog& catalog) {
    const bool was_attached = catalog.attachments.erase(key) > 0;
    if (was_attached && catalog.current_schema.starts_with(key + '.')) {
      catalog.current_schema = kMainSchema;
    }
  };
}

void CreateLakeSchema(const Environment& env, const ast::Create& create,
                      const AttachedName& schema) {
  CheckMayWrite(env, &schema.database, SpanOf(create.path));
  const LakeCatalog& catalog = *schema.database.tables;
  if (std::ranges::count(catalog.Schemas(), schema.name.schema) == 0) {
    catalog.CreateSchema(schema.name.schema);
  } else if (!create.if_not_exists) {
    env.Fail(SpanOf(create.path), "a schema of this name exists");
  }
}

void DropLakeSchema(const Environment& env, const ast::Drop& drop, const AttachedName& schema,
                    ast::Span span) {
  CheckMayWrite(env, &schema.database, span);
  const LakeCatalog& catalog = *schema.database.tables;
  const std::string& name = schema.name.schema;
  if (name == kMainSchema) env.Fail(span, "the schema 'main' cannot be dropped");
  const Names known = catalog.Schemas();
  if (std::ranges::count(known, name) == 0) {
    if (drop.if_exists) return;
    env.FailUnknown(span, "schema", name, known);
  }
  if (!drop.cascade && !(catalog.Tables(name).empty() && catalog.Views(name).empty())) {
    env.Fail(span, "the schema is not empty; drop what it holds, or add CASCADE");
  }
  catalog.DropSchema(name);
}

void CreateLakeTable(const Environment& env, const ast::Create& create,
                     const std::function<TableEntry()>& define) {
  const AttachedName place = PlaceToWrite(env, create.path);
  const LakeTablePtr old = OpenAttached(env, create.path);
  if (!create.or_replace && (old || place.database.tables->OpenView(place.name))) {
    if (create.if_not_exists) return;
    env.Fail(SpanOf(create.path), "a table or view of this name exists");
  }
  for (const ast::ColumnDefinition& column : create.columns) CheckLakeColumn(env, column);
  Names partition_by;
  for (const ast::ExprPtr& key : create.partition_by) {
    partition_by.push_back(PartitionText(env, *key));
  }
  TableEntry table = define();
  LakeChange change{old ? "REPLACE TABLE" : "CREATE TABLE",
                    old ? WriteMode::kOverwrite : WriteMode::kError};
  // This comes first, since a plan of stored rows no longer shows which tables they came from.
  if (old && ReadsNewest(table.segments[0], *old)) change.reads = LakeChange::Reads::kAll;
  if (HasUnknownType(table.segments[0]->schema->fields())) {
    table.segments[0] = env.statement->host->Store(table.segments[0]);
  }
  const LakeTablePtr defined =
      place.database.tables->Define(place.name, LakeColumnsOf(table), partition_by);
  const LakeTable::Info& info = defined->info();
  const bool is_as_seen = old ? info.version == old->info().version : !info.exists;
  if (!is_as_seen) throw WriteConflict(info.description);
  env.statement->host->WriteLake(ConformedTo(*defined, table.segments[0]), defined, change);
  // A view that the table replaces is dropped only after the commit, so the name is never missing.
  if (!old) place.database.tables->DropView(place.name);
}

void DropLakeTable(const Environment& env, const ast::Names& path) {
  const AttachedName place = PlaceToWrite(env, path);
  // A view that the table has replaced must not come back.
  place.database.tables->DropView(place.name);
  place.database.tables->Drop(place.name);
}

void CheckLakeColumn(const Environment& env, const ast::ColumnDefinition& column) {
  if (column.default_value && !column.default_value->is(ast::Expr::Kind::kNull)) {
    env.Refuse(column.default_value->span, "DEFAULT in a lake table");
  }
  if (!column.collation.empty()) env.Refuse(column.name.span, "COLLATE in a lake table");
}

}  // namespace tammar::internal::sql

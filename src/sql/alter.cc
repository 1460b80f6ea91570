// ALTER TABLE and ALTER VIEW.
#include <algorithm>

#include "core/ascii.h"
#include "plan/lakes.h"
#include "plan/rewrite.h"
#include "sql/definitions.h"
#include "sql/lake_definitions.h"
#include "sql/stored_views.h"

namespace tammar::internal::sql {
namespace {

const std::string kAlterTable = "ALTER TABLE";

// The rows of a table, with one column under a new name.
PlanPtr WithColumnRenamed(const PlanPtr& rows, size_t column, const std::string& name) {
  std::vector<NamedExpr> columns = ColumnRefs(rows->schema->names());
  columns[column].name = name;
  return Projected(rows, std::move(columns));
}

void RenameLakeTable(const Environment& env, const ast::Alter& alter) {
  if (!OpenAttached(env, alter.path)) {
    env.Fail(SpanOf(alter.path), "a registered table gets another name by being registered again");
  }
  const AttachedName place = PlaceToWrite(env, alter.path);
  const LakeCatalog& catalog = *place.database.tables;
  const LakeName renamed{place.name.schema, alter.new_name.text};
  if (catalog.Open(renamed) || catalog.OpenView(renamed)) {
    env.Fail(alter.new_name.span, "a table or view of this name exists");
  }
  // A view that the table has replaced must not come back.
  catalog.DropView(place.name);
  catalog.Rename(place.name, renamed.table);
}

QualifiedName NewNameInContext(const Environment& env, const RelationalEntry& entry,
                               const ast::Name& new_name) {
  QualifiedName name{entry.name.schema, new_name.text};
  if (name.Key() != entry.name.Key() && env.catalog().relations.contains(name.Key())) {
    env.Fail(new_name.span, "a table or view of this name exists");
  }
  return name;
}

CatalogChange RenameView(const Environment& env, const ast::Alter& alter) {
  const auto fail = [&] { env.Fail(SpanOf(alter.path), "it is no view, so use ALTER TABLE"); };
  if (OpenAttached(env, alter.path)) fail();
  if (OpenStoredView(env, alter.path)) {
    RenameStoredView(env, alter);
    return NoChange;
  }
  const RelationalEntry* entry = env.catalog().Find(env.catalog().relations, alter.path);
  if (entry == nullptr && alter.if_exists) return NoChange;
  if (entry == nullptr) env.FailUnknown(SpanOf(alter.path), "view", PathText(alter.path), {});
  if (!std::holds_alternative<ViewEntry>(entry->definition)) fail();
  return [old = *entry, name = NewNameInContext(env, *entry, alter.new_name)](Catalog& catalog) {
    catalog.relations.erase(old.name.Key());
    Catalog::Put(catalog.relations, name, old.definition);
  };
}

// `column` is the position of the column that is renamed, if one is.
void AlterLakeTable(const Environment& env, const ast::Alter& alter, const LakeTablePtr& table,
                    const Schema& schema, std::optional<size_t> column) {
  if (alter.added) {
    CheckLakeColumn(env, *alter.added);
    if (alter.added->is_not_null) env.Refuse(alter.added->name.span, "adding a NOT NULL column");
    return table->AddColumn({alter.added->name.text, env.Resolve(alter.added->type)});
  }
  if (!column) return RenameLakeTable(env, alter);
  const LakeTablePtr renamed = table->RenameColumn(schema[*column].name, alter.new_name.text);
  if (!renamed) return;
  env.statement->host->WriteLake(
      WithColumnRenamed(LakeRows(env, table), *column, alter.new_name.text), renamed,
      {"RENAME COLUMN", WriteMode::kOverwrite});
}

CatalogChange AlterInContext(const Environment& env, const ast::Alter& alter,
                             std::optional<size_t> column) {
  const RelationalEntry& entry = TableInContext(env, alter.path, kAlterTable);
  const auto& table = std::get<TableEntry>(entry.definition);
  if (!alter.added && !column) {
    return ReplaceTable(entry, NewNameInContext(env, entry, alter.new_name), table);
  }
  std::vector<ColumnConstraints> constraints = *table.constraints;
  PlanPtr rows = table.Rows();
  if (column) {
    rows = WithColumnRenamed(rows, *column, alter.new_name.text);
  } else {
    const ColumnConstraints declared = BindConstraints(env, *alter.added);
    constraints.push_back(declared);
    const Field field{alter.added->name.text, env.Resolve(alter.added->type)};
    const ExprPtr value =
        declared.default_value ? declared.default_value : CastTo(Literal(Value()), field.type);
    rows = Extended(rows, {{field.name, declared.is_not_null ? NeverNull(value, field) : value}});
  }
  return ReplaceTable(
      entry, entry.name,
      {{env.statement->host->Store(rows)},
       std::make_shared<const std::vector<ColumnConstraints>>(std::move(constraints))});
}

}  // namespace

CatalogChange BindAlter(const Environment& env, const ast::Alter& alter) {
  if (alter.is_of_view) return RenameView(env, alter);
  const Catalog& known = env.catalog();
  const LakeTablePtr lake = LakeTableToWrite(env, alter.path);
  if (alter.if_exists && !lake && !OpenStoredView(env, alter.path) &&
      known.Find(known.relations, alter.path) == nullptr) {
    return NoChange;
  }
  const std::unique_ptr<Target> table = Target::Find(env, alter.path, kAlterTable);
  const Schema& schema = table->schema();
  std::optional<size_t> column;
  if (alter.column) column = table->ColumnsNamed({alter.column}, kAlterTable)[0];
  const ast::Name& name = alter.added ? alter.added->name : alter.new_name;
  for (size_t i = 0; (alter.added || column) && i < schema.size(); ++i) {
    if (i == column || AsciiLower(schema[i].name) != AsciiLower(name.text)) continue;
    if (alter.if_not_exists) return NoChange;
    env.Fail(name.span, "the table has a column of this name");
  }
  if (!lake) return AlterInContext(env, alter, column);
  AlterLakeTable(env, alter, lake, schema, column);
  return NoChange;
}

}  // namespace tammar::internal::sql

#include "sql/lakes.h"

#include <algorithm>

#include "core/ascii.h"
#include "expr/calendar.h"
#include "plan/lakes.h"
#include "sql/constants.h"

namespace tammar::internal::sql {
namespace {

LakeTablePtr OpenOnce(const Environment& env, const QualifiedName& name,
                      const std::function<LakeTablePtr()>& open) {
  LakeTablePtr& table = env.statement->lake_tables[name.Key()];
  if (!table) table = open();
  return table;
}

// Null unless `path` names a registered lake table.
std::pair<const QualifiedName*, RegisteredLake*> FindRegistered(const Catalog& catalog,
                                                                const ast::Names& path) {
  const auto* entry = catalog.Find(catalog.relations, path);
  const auto* table = entry != nullptr ? std::get_if<TableEntry>(&entry->definition) : nullptr;
  if (table == nullptr || !table->lake) return {};
  return {&entry->name, table->lake.get()};
}

}  // namespace

std::optional<AttachedName> FindAttached(const Catalog& catalog, const QualifiedName& name) {
  const size_t dot = name.schema.find('.');
  if (dot == std::string::npos) return std::nullopt;
  const auto found = catalog.attachments.find(name.schema.substr(0, dot));
  if (found == catalog.attachments.end()) return std::nullopt;
  return AttachedName{found->second, {name.schema.substr(dot + 1), name.name}};
}

Names AllSchemas(const Catalog& catalog) {
  Names all(catalog.schemas.begin(), catalog.schemas.end());
  for (const auto& [name, database] : catalog.attachments) {
    for (const std::string& schema : database.tables->Schemas()) {
      all.push_back(Cat(name, '.', schema));
    }
  }
  return all;
}

void CheckSchemaExists(const Environment& env, const std::string& schema, ast::Span span) {
  const std::optional<AttachedName> attached = FindAttached(env.catalog(), {schema, ""});
  const bool exists =
      attached ? std::ranges::count(attached->database.tables->Schemas(), attached->name.schema) > 0
               : env.catalog().schemas.contains(schema);
  if (!exists) env.FailUnknown(span, "schema", schema, AllSchemas(env.catalog()));
}

std::vector<QualifiedName> AttachedObjects(const Catalog& catalog,
                                           Names (LakeCatalog::*list)(const std::string&) const) {
  std::vector<QualifiedName> objects;
  for (const auto& [name, database] : catalog.attachments) {
    for (const std::string& schema : database.tables->Schemas()) {
      for (std::string& object : std::invoke(list, *database.tables, schema)) {
        objects.push_back({Cat(name, '.', schema), std::move(object)});
      }
    }
  }
  return objects;
}

std::vector<QualifiedName> AttachedTables(const Catalog& catalog) {
  return AttachedObjects(catalog, &LakeCatalog::Tables);
}

LakeTablePtr OpenAttached(const Environment& env, const ast::Names& path) {
  if (env.catalog().attachments.empty()) return nullptr;
  const QualifiedName name = env.catalog().Qualify(path);
  const std::optional<AttachedName> attached = FindAttached(env.catalog(), name);
  if (!attached) return nullptr;
  return OpenOnce(env, attached->Qualified(),
                  [&] { return attached->database.tables->Open(attached->name); });
}

LakeTablePtr OpenNewestVersion(const Environment& env, const QualifiedName& name,
                               const RegisteredLake& lake) {
  return OpenOnce(env, name, [&] { return lake.table->At(std::nullopt); });
}

LakeTablePtr LakeTableNamed(const Environment& env, const ast::Names& path) {
  if (LakeTablePtr attached = OpenAttached(env, path)) return attached;
  const auto [name, lake] = FindRegistered(env.catalog(), path);
  if (lake == nullptr) env.Fail(SpanOf(path), "no Delta or Iceberg table has this name");
  return OpenNewestVersion(env, *name, *lake);
}

LakeTablePtr LakeTableToWrite(const Environment& env, const ast::Names& path) {
  const Catalog& catalog = env.catalog();
  if (LakeTablePtr attached = OpenAttached(env, path)) {
    PlaceToWrite(env, path);
    return attached;
  }
  const auto [name, lake] = FindRegistered(catalog, path);
  if (lake == nullptr) return nullptr;
  CheckMayWrite(env, nullptr, SpanOf(path));
  lake->is_written = true;
  return OpenNewestVersion(env, *name, *lake);
}

void CheckMayWrite(const Environment& env, const Attachment* database, ast::Span span) {
  if (!env.statement->may_write_lakes) env.Refuse(span, "explaining a write to a lake");
  if (database != nullptr && database->is_read_only) {
    env.Fail(span, "the database is attached as READ_ONLY");
  }
  env.statement->host->BeforeLakeWrite();
}

AttachedName PlaceToWrite(const Environment& env, const ast::Names& path) {
  AttachedName place = FindAttached(env.catalog(), env.catalog().Qualify(path)).value();
  CheckMayWrite(env, &place.database, SpanOf(path));
  return place;
}

LakeTablePtr OpenPastVersion(const Environment& env, const ast::Names& path, const ast::Item& at) {
  const LakeTablePtr table = LakeTableNamed(env, path);
  const bool is_time = AsciiLower(at.alias.text) == "timestamp";
  const Type instant = Type::Timestamp(TimeUnit::kMicro, env.catalog().time_zone.value_or("UTC"));
  const Column value = ConstantColumn(env, *at.value, is_time ? instant : Type());
  const bool is_name = value.type().is(TypeId::kString);
  if (!value.IsValid(0) || !(is_time || is_name || value.type().is_integer())) {
    env.Fail(at.value->span, "AT needs a version's number or name, or a time");
  }
  if (is_name) return table->At(PastVersion{Value::At(value, 0).text()});
  return table->At(PastVersion{static_cast<int64_t>(Value::At(value, 0).integer()), is_time});
}

PlanPtr LakeRows(const Environment& env, const LakeTablePtr& table) {
  const LakeTable::Info& info = table->info();
  if (info.table_id.empty()) return SnapshotPlan(*table);
  PlanPtr& rows = env.statement->files[Cat(info.description, info.table_id, info.version)];
  if (!rows) rows = SnapshotPlan(*table);
  return rows;
}

}  // namespace tammar::internal::sql

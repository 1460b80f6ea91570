#include "sql/catalog.h"

#include "core/ascii.h"

namespace tammar::internal::sql {

PlanPtr TableEntry::Rows() const {
  return segments.size() == 1 ? segments[0] : MakePlan(UnionNode{}, segments);
}

std::string QualifiedName::Key() const {
  return schema == kMainSchema ? AsciiLower(name) : Cat(schema, '.', AsciiLower(name));
}

std::string Catalog::CurrentDatabase() const {
  const std::string first = current_schema.substr(0, current_schema.find('.'));
  return attachments.contains(first) ? first : kDatabaseName;
}

std::string Catalog::CurrentSchemaName() const {
  if (CurrentDatabase() == kDatabaseName) return current_schema;
  return current_schema.substr(current_schema.find('.') + 1);
}

// A single qualifier can name a database or a schema. An attached database comes first, then a
// schema of the context other than `main`, and then a schema of the current database.
QualifiedName Catalog::Qualify(std::span<const ast::Name> path) const {
  std::vector<std::string> qualifiers;
  for (const ast::Name& part : path.first(path.size() - 1)) {
    qualifiers.push_back(AsciiLower(part.text));
  }
  if (qualifiers.empty()) return {current_schema, path.back().text};
  if (attachments.contains(qualifiers[0])) {
    if (qualifiers.size() == 1) qualifiers.push_back(kMainSchema);
    return {JoinText(qualifiers, "."), path.back().text};
  }
  static const NameSet kTemporaryNames = {"temp", "temp.main", "memory.temp"};
  if (schemas.contains(kTemporarySchema) && !schemas.contains("temp") &&
      kTemporaryNames.contains(JoinText(qualifiers, "."))) {
    return {kTemporarySchema, path.back().text};
  }
  const std::string current_database = CurrentDatabase();
  const bool is_of_memory = qualifiers[0] == kDatabaseName || qualifiers[0] == "temp" ||
                            qualifiers[0] == "information_schema" ||
                            (qualifiers[0] != kMainSchema && schemas.contains(qualifiers[0]));
  if (attachments.contains(current_database) && !is_of_memory) {
    return {Cat(current_database, '.', JoinText(qualifiers, ".")), path.back().text};
  }
  const bool has_database = qualifiers[0] == kDatabaseName || qualifiers[0] == "temp";
  if (has_database &&
      !relations.contains(Cat(JoinText(qualifiers, "."), '.', AsciiLower(path.back().text)))) {
    qualifiers.erase(qualifiers.begin());
  }
  return {qualifiers.empty() ? kMainSchema : JoinText(qualifiers, "."), path.back().text};
}

std::shared_ptr<const Catalog> SharedCatalog::Snapshot() const {
  const std::lock_guard lock(mutex_);
  return newest_;
}

void SharedCatalog::Apply(std::span<const CatalogChange> changes) {
  if (changes.empty()) return;
  // The old catalog is freed after the lock is released, since freeing a table may call Python.
  std::shared_ptr<const Catalog> old;
  const std::lock_guard lock(mutex_);
  auto changed = std::make_shared<Catalog>(*newest_);
  for (const CatalogChange& change : changes) change(*changed);
  old = std::exchange(newest_, std::move(changed));
}

}  // namespace tammar::internal::sql

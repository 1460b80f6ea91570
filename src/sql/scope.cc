#include "sql/scope.h"

#include <algorithm>

#include "core/ascii.h"
#include "plan/rewrite.h"
#include "sql/catalog.h"
#include "sql/naming.h"

namespace tammar::internal::sql {
namespace {

bool MayHaveFields(const Type& type) {
  return type.is(TypeId::kNested) || type.is(TypeId::kJson) || type.is(TypeId::kUnknown) ||
         type.is(TypeId::kNull);
}

}  // namespace

std::vector<std::string> Relation::names() const {
  std::vector<std::string> names;
  for (const Attribute& column : columns) names.push_back(column.name);
  return names;
}

std::vector<std::string> Relation::ids() const {
  std::vector<std::string> ids;
  for (const Attribute& column : columns) ids.push_back(column.id);
  return ids;
}

PlanPtr Relation::Renamed(const std::vector<std::string>& new_ids) const {
  std::vector<NamedExpr> outputs;
  for (size_t i = 0; i < columns.size(); ++i) {
    outputs.push_back({new_ids[i], ColumnRef(columns[i].id)});
  }
  return Projected(plan, std::move(outputs));
}

PlanPtr Relation::AsResult() const { return Renamed(UniqueNames(names())); }

bool Qualifies(Scope::Path qualifiers, const Attribute& column) {
  if (qualifiers.empty()) return !column.is_qualified_only;
  if (AsciiLower(qualifiers.back().text) != column.table) return false;
  if (qualifiers.size() == 1) return true;
  const std::string place = AsciiLower(PathText(qualifiers.first(qualifiers.size() - 1)));
  return !column.schema.empty() &&
         (place == column.schema || place == kDatabaseName ||
          column.schema.ends_with(Cat('.', place)) || column.schema == Cat(place, ".main") ||
          place == Cat(kDatabaseName, '.', column.schema));
}

std::string PathText(Scope::Path path) {
  std::vector<std::string> parts;
  for (const ast::Name& part : path) parts.push_back(part.text);
  return JoinText(parts, ".");
}

std::vector<const Attribute*> Scope::Named(Path qualifiers, const std::string& name) const {
  if (by_name_.empty()) {
    for (const Attribute& column : relation_.columns) {
      by_name_[AsciiLower(column.name)].push_back(&column);
    }
  }
  const auto entry = by_name_.find(AsciiLower(name));
  if (entry == by_name_.end()) return {};
  std::vector<const Attribute*> found = entry->second;
  std::erase_if(found, [&](const Attribute* column) { return !Qualifies(qualifiers, *column); });
  // A file can hold columns whose names differ only in case.
  const auto is_of_first_table = [&](const Attribute* it) { return it->table == found[0]->table; };
  if (found.size() > 1 && std::ranges::all_of(found, is_of_first_table) &&
      std::ranges::count(found, name, &Attribute::name) > 0) {
    std::erase_if(found, [&](const Attribute* column) { return column->name != name; });
  }
  return found;
}

std::vector<const Attribute*> Scope::Find(const std::string& name) const { return Named({}, name); }

Scope::Match Scope::Find(Path path) const {
  constexpr size_t kMaxParts = 4;  // Database, schema, table and column.
  for (size_t parts = std::min(path.size(), kMaxParts); parts > 0; --parts) {
    Match match{Named(path.first(parts - 1), path[parts - 1].text), path.subspan(parts)};
    if (parts == 1 && !match.fields.empty()) {
      // If no such column can have fields, the first name may be a table of an enclosing query.
      std::erase_if(match.columns,
                    [&](const Attribute* it) { return !MayHaveFields(relation_.TypeOf(*it)); });
    }
    if (!match.columns.empty()) return match;
  }
  return {};
}

Scope::Match Scope::FindForExpression(Path path) const {
  Match by_name = Find(path);
  const size_t matched = by_name.columns.empty() ? 0 : path.size() - by_name.fields.size();
  constexpr size_t kMaxParts = 2;  // Table and column.
  for (size_t parts = std::min(path.size(), kMaxParts); parts > matched; --parts) {
    const std::string name = AsciiLower(path[parts - 1].text);
    Match match{.fields = path.subspan(parts)};
    for (const Attribute& column : relation_.columns) {
      if (column.function_name.empty() || column.function_name != name) continue;
      if (!match.fields.empty() && !MayHaveFields(relation_.TypeOf(column))) continue;
      if (Qualifies(path.first(parts - 1), column)) match.columns.push_back(&column);
    }
    if (!match.columns.empty()) return match;
  }
  return by_name;
}

std::vector<const Attribute*> Scope::ColumnsOf(Path path) const {
  std::vector<const Attribute*> found;
  for (const Attribute& column : relation_.columns) {
    if (Qualifies(path, column)) found.push_back(&column);
  }
  return found;
}

}  // namespace tammar::internal::sql

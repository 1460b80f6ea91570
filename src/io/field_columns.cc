#include "io/field_columns.h"

#include <algorithm>

#include "expr/expr.h"
#include "expr/nested.h"
#include "expr/scanner.h"

namespace tammar::internal {
namespace {

std::vector<Field> NamedFieldsOf(const Type& type) {
  if (!type.is(TypeId::kNested) || IsRow(type)) return {};
  return StructFields(type).value_or(std::vector<Field>());
}

}  // namespace

FieldColumns::FieldColumns(const SchemaPtr& table) : schema_(table) {
  std::vector<Field> columns = table->fields();
  NameSet added;
  for (size_t parent = 0; parent < columns.size(); ++parent) {
    size_t position = 0;
    for (const Field& field : NamedFieldsOf(columns[parent].type)) {
      std::string name = Cat(columns[parent].name, '.', field.name);
      while (table->Find(name) || added.contains(name)) name += '_';
      added.insert(name);
      columns.push_back({std::move(name), field.type});
      origins_.push_back({parent, position});
      ++position;
    }
  }
  if (has_fields()) schema_ = MakeSchema(std::move(columns));
}

std::optional<FieldColumns::Origin> FieldColumns::OriginOf(size_t column) const {
  const size_t first_field = schema_->size() - origins_.size();
  return column < first_field ? std::nullopt : std::optional(origins_[column - first_field]);
}

std::optional<size_t> FieldColumns::Find(size_t column, std::string_view field) const {
  const std::vector<Field> fields = NamedFieldsOf((*schema_)[column].type);
  auto found = std::ranges::find(fields, field, &Field::name);
  if (found == fields.end()) {
    found = std::ranges::find_if(
        fields, [&](const Field& other) { return EqualsIgnoringCase(other.name, field); });
  }
  if (found == fields.end()) return std::nullopt;
  const auto siblings = std::ranges::lower_bound(origins_, column, {}, &Origin::parent);
  return schema_->size() - (origins_.end() - siblings) + (found - fields.begin());
}

}  // namespace tammar::internal

#include "core/schema.h"

#include <algorithm>
#include <numeric>

namespace tammar::internal {

Schema::Schema(std::vector<Field> fields) : fields_(std::move(fields)), by_name_(fields_.size()) {
  const auto name = [this](uint32_t index) -> std::string_view { return fields_[index].name; };
  std::iota(by_name_.begin(), by_name_.end(), 0);
  std::ranges::sort(by_name_, {}, name);
  const auto twin = std::ranges::adjacent_find(by_name_, {}, name);
  if (twin != by_name_.end()) Fail(Fault::kQuery, "column '", name(*twin), "' occurs twice");
}

std::vector<std::string> Schema::names() const {
  std::vector<std::string> names;
  names.reserve(size());
  for (const Field& field : fields_) names.push_back(field.name);
  return names;
}

std::optional<size_t> Schema::Find(std::string_view name) const {
  const auto found = std::ranges::lower_bound(
      by_name_, name, {}, [this](uint32_t i) -> std::string_view { return fields_[i].name; });
  if (found == by_name_.end() || fields_[*found].name != name) return std::nullopt;
  return *found;
}

size_t Schema::IndexOf(std::string_view name) const {
  if (const auto index = Find(name)) return *index;
  FailUnknown("column", name, names());
}

std::vector<size_t> Schema::IndicesOf(std::span<const std::string> names) const {
  std::vector<size_t> indices;
  for (const std::string& name : names) indices.push_back(IndexOf(name));
  return indices;
}

SchemaPtr Schema::Select(std::span<const std::string> names) const {
  std::vector<Field> fields;
  for (const size_t index : IndicesOf(names)) fields.push_back(fields_[index]);
  return MakeSchema(std::move(fields));
}

std::string Schema::ToString() const {
  std::vector<std::string> columns;
  columns.reserve(size());
  for (const Field& field : fields_) columns.push_back(Cat(field.name, ' ', field.type));
  return JoinText(columns);
}

SchemaPtr MakeSchema(std::vector<Field> fields) {
  return std::make_shared<const Schema>(std::move(fields));
}

}  // namespace tammar::internal

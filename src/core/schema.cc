#include "core/schema.h"

#include <bit>

namespace tammar::internal {
namespace {

constexpr uint32_t kNoField = UINT32_MAX;

// `slots` is a hash table of indices into `fields`. Returns the slot of `name`, or an empty one.
size_t SlotOfName(std::string_view name, const std::vector<uint32_t>& slots,
                  const std::vector<Field>& fields) {
  const size_t mask = slots.size() - 1;
  size_t slot = std::hash<std::string_view>()(name) & mask;
  while (slots[slot] != kNoField && fields[slots[slot]].name != name) slot = (slot + 1) & mask;
  return slot;
}

}  // namespace

Schema::Schema(std::vector<Field> fields)
    : fields_(std::move(fields)), by_name_(std::bit_ceil(2 * fields_.size()), kNoField) {
  for (uint32_t index = 0; index < fields_.size(); ++index) {
    const std::string& name = fields_[index].name;
    uint32_t& slot = by_name_[SlotOfName(name, by_name_, fields_)];
    if (slot != kNoField) Fail(Fault::kQuery, "column '", name, "' occurs twice");
    slot = index;
  }
}

std::vector<std::string> Schema::names() const {
  std::vector<std::string> names;
  names.reserve(size());
  for (const Field& field : fields_) names.push_back(field.name);
  return names;
}

std::optional<size_t> Schema::Find(std::string_view name) const {
  const uint32_t index = by_name_[SlotOfName(name, by_name_, fields_)];
  if (index == kNoField) return std::nullopt;
  return index;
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

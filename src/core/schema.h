#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/type.h"

namespace tammar::internal {

struct Field {
  std::string name;
  Type type;

  friend bool operator==(const Field&, const Field&) = default;
};

/// Named, typed columns. Names are unique and case-sensitive. Immutable.
class Schema {
 public:
  /// Throws a query error if a name occurs twice.
  explicit Schema(std::vector<Field> fields);

  size_t size() const { return fields_.size(); }
  const Field& operator[](size_t index) const { return fields_[index]; }
  const std::vector<Field>& fields() const { return fields_; }
  std::vector<std::string> names() const;

  std::optional<size_t> Find(std::string_view name) const;
  /// Throws a query error that suggests the nearest name.
  size_t IndexOf(std::string_view name) const;
  std::vector<size_t> IndicesOf(std::span<const std::string> names) const;
  const Type& TypeOf(std::string_view name) const { return fields_[IndexOf(name)].type; }
  std::shared_ptr<const Schema> Select(std::span<const std::string> names) const;

  std::string ToString() const;
  friend bool operator==(const Schema& a, const Schema& b) { return a.fields_ == b.fields_; }

 private:
  std::vector<Field> fields_;
  // An open-addressing hash table of indices into `fields_`.
  std::vector<uint32_t> by_name_;
};

using SchemaPtr = std::shared_ptr<const Schema>;

SchemaPtr MakeSchema(std::vector<Field> fields);

}  // namespace tammar::internal

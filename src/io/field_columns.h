#pragma once

#include "core/schema.h"

namespace tammar::internal {

/// A table's columns, followed by one for each field of its structs, at any depth. A scan that
/// names such a field reads nothing else of the struct. Immutable.
class FieldColumns {
 public:
  struct Origin {
    size_t parent;    ///< The column of the struct, which may itself be a field.
    size_t position;  ///< Among its fields.
  };

  explicit FieldColumns(const SchemaPtr& table);

  /// The field `b` of `a` is named `a.b`, with underscores added until that is unique.
  const SchemaPtr& schema() const { return schema_; }
  bool has_fields() const { return !origins_.empty(); }
  /// Nothing for a column of the table itself.
  std::optional<Origin> OriginOf(size_t column) const;
  /// The column of a struct's field. A name matches in any letter case, unless another matches
  /// exactly. Nothing if `column` is no struct, or lacks the field.
  std::optional<size_t> Find(size_t column, std::string_view field) const;

 private:
  SchemaPtr schema_;
  std::vector<Origin> origins_;  // Ascending.
};

}  // namespace tammar::internal

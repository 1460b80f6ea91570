// Projection pushdown into structs: each field of a struct gets a column name of its own.
#pragma once

#include "core/schema.h"

namespace tammar::internal {

/// A table's columns, followed by one for each field of its structs, at any depth. A scan that
/// names such a field reads nothing else of the struct. Immutable.
class FieldColumns {
 public:
  /// Where a field's column comes from.
  struct Origin {
    size_t parent;    ///< The column of the struct, which may itself be a field.
    size_t position;  ///< The field's position in that struct.
  };

  explicit FieldColumns(const SchemaPtr& table);

  /// The field `b` of `a` is named `a.b`, with underscores added until that is unique.
  const SchemaPtr& schema() const { return schema_; }
  bool has_fields() const { return !origins_.empty(); }
  /// Returns nothing for a top-level column.
  std::optional<Origin> OriginOf(size_t column) const;
  /// Returns the column that stands for `field` of the struct `column`. An exact match of the name
  /// wins over one in another letter case. Returns nothing if `column` is no struct, or lacks the
  /// field.
  std::optional<size_t> Find(size_t column, std::string_view field) const;

 private:
  SchemaPtr schema_;
  std::vector<Origin> origins_;  // One for each field's column, sorted by parent.
};

}  // namespace tammar::internal

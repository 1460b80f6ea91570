#pragma once

#include <span>
#include <vector>

#include "core/column.h"
#include "core/schema.h"

namespace tammar::internal {

/// Rows that move together. A batch may have no columns, or no rows, and is cheap to copy. Its
/// columns may pin whole pages and join tables: what is kept for long goes through Compact.
struct Batch {
  SchemaPtr schema;
  std::vector<Column> columns;
  size_t rows = 0;

  static Batch Empty(SchemaPtr schema);

  /// The given rows, without copying values.
  Batch Select(const IndicesPtr& selection) const;
  Batch Slice(size_t offset, size_t size) const;
  /// The columns at `indices`, under the schema `projected`.
  Batch Project(std::span<const size_t> indices, SchemaPtr projected) const;
  /// A flat copy that owns its strings and pins nothing else.
  Batch Compact() const;
  /// See Column::Bytes.
  size_t Bytes() const;
};

/// Selects from each column. Columns that shared their indices still do.
std::vector<Column> SelectRows(std::span<const Column> columns, const IndicesPtr& selection);

/// A compact copy of `batches`, which have one schema and are at least one.
Batch Concatenate(std::span<const Batch> batches);

}  // namespace tammar::internal

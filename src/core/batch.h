#pragma once

#include <span>
#include <vector>

#include "core/column.h"
#include "core/schema.h"

namespace tammar::internal {

/// A set of rows in columnar form, the unit that operators take and emit. It may have no columns or
/// no rows, and is cheap to copy. Its columns may keep whole Parquet pages and join tables alive,
/// so call Compact on a batch that you hold for long.
struct Batch {
  SchemaPtr schema;
  std::vector<Column> columns;
  size_t rows = 0;

  static Batch Empty(SchemaPtr schema);

  /// Returns the given rows without copying any values.
  Batch Select(const IndicesPtr& selection) const;
  Batch Slice(size_t offset, size_t size) const;
  /// Returns the columns at `indices`, under the schema `projected`.
  Batch Project(std::span<const size_t> indices, SchemaPtr projected) const;
  /// Returns a flat copy that owns its strings and keeps nothing else alive.
  Batch Compact() const;
  /// See Column::Bytes.
  size_t Bytes() const;
};

/// Selects the rows from each column. Columns that shared their indices before still share them.
std::vector<Column> SelectRows(std::span<const Column> columns, const IndicesPtr& selection);

/// Returns a compact copy of `batches`. There must be at least one, and all must have one schema.
Batch Concatenate(std::span<const Batch> batches);

}  // namespace tammar::internal

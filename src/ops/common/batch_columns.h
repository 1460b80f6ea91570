// Picks columns from batches, and extends their schemas.
#pragma once

#include <span>
#include <vector>

#include "core/batch.h"
#include "core/comparable.h"
#include "expr/expr.h"

namespace tammar::internal {

/// Returns the columns of `batch` that `keys` name. The keys must be plain column references.
inline std::vector<Column> KeyColumns(const Batch& batch, std::span<const ExprPtr> keys) {
  std::vector<Column> columns;
  columns.reserve(keys.size());
  for (const ExprPtr& key : keys) {
    columns.push_back(batch.columns[batch.schema->IndexOf(key->name)]);
  }
  return columns;
}

/// Applies ComparableForm to each column.
inline std::vector<Column> ComparableForms(std::vector<Column> columns) {
  for (Column& column : columns) column = ComparableForm(column);
  return columns;
}

/// Returns the fields of `schema`, followed by `added`.
inline SchemaPtr WithAddedFields(const Schema& schema, const std::vector<Field>& added) {
  std::vector<Field> fields = schema.fields();
  fields.insert(fields.end(), added.begin(), added.end());
  return MakeSchema(std::move(fields));
}

}  // namespace tammar::internal

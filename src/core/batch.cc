#include "core/batch.h"

#include <algorithm>

#include "core/builder.h"

namespace tammar::internal {

Batch Batch::Empty(SchemaPtr schema) {
  Batch batch{std::move(schema)};
  for (const Field& field : batch.schema->fields()) {
    batch.columns.emplace_back(Vector::Nulls(field.type, 0));
  }
  return batch;
}

std::vector<Column> SelectRows(std::span<const Column> columns, const IndicesPtr& selection) {
  std::vector<std::pair<const Indices*, IndicesPtr>> composed;
  std::vector<Column> selected;
  selected.reserve(columns.size());
  for (const Column& column : columns) {
    const Indices* indices = column.indices().get();
    const auto known = std::ranges::find(composed, indices, [](auto& pair) { return pair.first; });
    if (known != composed.end()) {
      selected.emplace_back(column.vector(), known->second);
    } else {
      selected.push_back(column.Select(selection));
      if (indices != nullptr) composed.emplace_back(indices, selected.back().indices());
    }
  }
  return selected;
}

Batch Batch::Select(const IndicesPtr& selection) const {
  return {schema, SelectRows(columns, selection), selection->size()};
}

Batch Batch::Slice(size_t offset, size_t size) const {
  Batch slice{schema, {}, size};
  for (const Column& column : columns) slice.columns.push_back(column.Slice(offset, size));
  return slice;
}

Batch Batch::Project(std::span<const size_t> indices, SchemaPtr projected) const {
  Batch batch{std::move(projected), {}, rows};
  batch.columns.reserve(indices.size());
  for (const size_t index : indices) batch.columns.push_back(columns[index]);
  return batch;
}

Batch Batch::Compact() const { return Concatenate({this, 1}); }

size_t Batch::Bytes() const {
  size_t bytes = 0;
  for (const Column& column : columns) bytes += column.Bytes();
  return bytes;
}

Batch Concatenate(std::span<const Batch> batches) {
  size_t rows = 0;
  for (const Batch& batch : batches) rows += batch.rows;
  BatchBuilder builder(batches.front().schema);
  builder.Reserve(rows);
  for (const Batch& batch : batches) builder.Append(batch);
  return builder.Finish();
}

}  // namespace tammar::internal

#include "core/builder.h"

namespace tammar::internal {
namespace {

void CopyValues(Layout layout, const void* from, const uint32_t* positions, size_t count,
                void* to) {
  if (positions != nullptr) {
    GatherValues(layout, from, positions, count, to);
  } else {
    std::memcpy(to, from, count * Width(layout));
  }
}

}  // namespace

void ColumnBuilder::Reserve(size_t size) {
  values_.Grow(size * Width(layout_), size_ * Width(layout_));
  if (validity_) validity_.Grow(size, size_);
}

void ColumnBuilder::Append(const Column& column) {
  if (column.is_constant()) {
    AppendFrom(column.Flat(), nullptr, column.size());
  } else {
    const IndicesPtr& indices = column.indices();
    AppendFrom(column.vector(), indices ? indices->data() : nullptr, column.size());
  }
}

void ColumnBuilder::Append(const Column& column, std::span<const uint32_t> rows) {
  if (column.is_flat()) {
    AppendFrom(column.vector(), rows.data(), rows.size());
  } else if (column.is_constant()) {
    Append(Column::Constant(column.vector(), rows.size()));
  } else {
    Append(Column(column.vector(), column.indices()->Take(rows)));
  }
}

void ColumnBuilder::AppendNulls(size_t count) {
  AppendFrom(Vector::Nulls(type_, count), nullptr, count);
}

void ColumnBuilder::AppendFrom(const VectorPtr& source, const uint32_t* positions, size_t count) {
  if (count == 0) return;
  TAMMAR_CHECK(source->type().layout() == layout_);
  if (layout_ == Layout::kArrow) {
    nested_.push_back((positions != nullptr ? Gather(source, positions, count) : source)->array());
    nested_bytes_ += ArrowBytes(nested_.back());
    size_ += count;
    return;
  }
  Reserve(size_ + count);
  CopyValues(layout_, source->values<void>(), positions, count,
             values_.as() + size_ * Width(layout_));
  AppendValidity(*source, positions, count);
  if (layout_ == Layout::kString) {
    StringView* strings = values_.as<StringView>() + size_;
    // The slot of a null may hold any string, which is not worth copying.
    for (size_t i = 0; validity_ && i < count; ++i) {
      if (validity()[size_ + i] == 0) strings[i] = {};
    }
    heap_.Adopt(strings, count);
  }
  size_ += count;
}

// The builder has no validity buffer until the first null is appended.
void ColumnBuilder::AppendValidity(const Vector& source, const uint32_t* positions, size_t count) {
  if (source.validity() == nullptr) {
    if (validity_) std::memset(validity_.as() + size_, 1, count);
    return;
  }
  const bool had_nulls = static_cast<bool>(validity_);
  validity_.Grow(size_ + count, had_nulls ? size_ : 0);
  CopyValues(Layout::kByte, source.validity(), positions, count, validity_.as() + size_);
  if (had_nulls) return;
  if (std::memchr(validity_.as() + size_, 0, count) == nullptr) {
    validity_ = Buffer();
  } else {
    std::memset(validity_.as(), 1, size_);
  }
}

std::shared_ptr<Vector> ColumnBuilder::Finish() {
  ColumnBuilder done = std::exchange(*this, ColumnBuilder(type_));
  if (done.size_ == 0) return Vector::Nulls(type_, 0);
  if (layout_ == Layout::kArrow) return Vector::Wrap(type_, ArrowConcatenate(done.nested_));
  auto vector =
      Vector::Adopt(type_, done.size_, std::move(done.values_), std::move(done.validity_));
  vector->heap() = std::move(done.heap_);
  return vector;
}

BatchBuilder::BatchBuilder(SchemaPtr schema) : schema_(std::move(schema)) {
  for (const Field& field : schema_->fields()) columns_.emplace_back(field.type);
}

size_t BatchBuilder::bytes() const {
  size_t bytes = 0;
  for (const ColumnBuilder& column : columns_) bytes += column.bytes();
  return bytes;
}

void BatchBuilder::Reserve(size_t rows) {
  for (ColumnBuilder& column : columns_) column.Reserve(rows);
}

void BatchBuilder::Append(const Batch& batch) {
  for (size_t i = 0; i < columns_.size(); ++i) columns_[i].Append(batch.columns[i]);
  rows_ += batch.rows;
}

void BatchBuilder::Append(const Batch& batch, std::span<const uint32_t> rows) {
  for (size_t i = 0; i < columns_.size(); ++i) columns_[i].Append(batch.columns[i], rows);
  rows_ += rows.size();
}

void BatchBuilder::AppendNulls(size_t count) {
  for (ColumnBuilder& column : columns_) column.AppendNulls(count);
  rows_ += count;
}

Batch BatchBuilder::Finish() {
  Batch batch{schema_, {}, rows_};
  rows_ = 0;
  batch.columns.reserve(columns_.size());
  for (ColumnBuilder& column : columns_) batch.columns.emplace_back(column.Finish());
  return batch;
}

}  // namespace tammar::internal

// Builders copy rows into a growing column or batch, which owns its strings. They are not
// thread-safe.
#pragma once

#include "core/arrow_kernels.h"
#include "core/batch.h"

namespace tammar::internal {

class ColumnBuilder {
 public:
  explicit ColumnBuilder(Type type) : type_(std::move(type)), layout_(type_.layout()) {}

  const Type& type() const { return type_; }
  size_t size() const { return size_; }
  /// See Column::Bytes.
  size_t bytes() const { return size_ * Width(layout_) + heap_.bytes() + nested_bytes_; }

  void Reserve(size_t size);
  /// `column` must have this builder's layout.
  void Append(const Column& column);
  void Append(const Column& column, std::span<const uint32_t> rows);
  void AppendNulls(size_t count);

  /// Returns the values appended so far. The pointer is valid until the next change. The type must
  /// not be nested.
  template <class T>
  const T* values() const {
    return values_.as<T>();
  }
  /// See Vector::validity.
  const uint8_t* validity() const { return validity_.as<uint8_t>(); }

  /// Hands over the values and starts again empty.
  std::shared_ptr<Vector> Finish();

 private:
  // Appends source[positions[i]] for i below `count`, or the first `count` values if `positions` is
  // null.
  void AppendFrom(const VectorPtr& source, const uint32_t* positions, size_t count);
  void AppendValidity(const Vector& source, const uint32_t* positions, size_t count);

  Type type_;
  Layout layout_;
  size_t size_ = 0;
  Buffer values_;
  Buffer validity_;
  StringHeap heap_;
  std::vector<ArrowArrayPtr> nested_;
  size_t nested_bytes_ = 0;
};

class BatchBuilder {
 public:
  explicit BatchBuilder(SchemaPtr schema);

  const SchemaPtr& schema() const { return schema_; }
  size_t rows() const { return rows_; }
  /// See Batch::Bytes.
  size_t bytes() const;

  void Reserve(size_t rows);
  void Append(const Batch& batch);
  void Append(const Batch& batch, std::span<const uint32_t> rows);
  void AppendNulls(size_t count);

  /// Hands over the rows and starts again empty.
  Batch Finish();

 private:
  SchemaPtr schema_;
  std::vector<ColumnBuilder> columns_;
  size_t rows_ = 0;
};

}  // namespace tammar::internal

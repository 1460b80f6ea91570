#pragma once

#include "core/indices.h"
#include "core/vector.h"

namespace tammar::internal {

/// The rows of one column: a vector, seen in one of three ways.
///   flat      row i is vector[i]
///   constant  every row is vector[0]
///   indexed   row i is vector[indices[i]]
/// Filters, joins and dictionary pages all yield indexed columns, so values are copied only when
/// a kernel needs them flat. Nulls always live in the vector. Immutable and cheap to copy.
class Column {
 public:
  Column() = default;
  explicit Column(VectorPtr vector) : vector_(std::move(vector)), size_(vector_->size()) {}
  Column(VectorPtr vector, IndicesPtr indices)
      : vector_(std::move(vector)), indices_(std::move(indices)), size_(indices_->size()) {}
  /// `single` holds one value.
  static Column Constant(VectorPtr single, size_t size);
  static Column Nulls(const Type& type, size_t size);

  const Type& type() const { return vector_->type(); }
  size_t size() const { return size_; }
  bool is_constant() const { return is_constant_; }
  bool is_flat() const { return !is_constant_ && !indices_; }
  bool is_dictionary() const { return indices_ && vector_->is_dictionary(); }
  const VectorPtr& vector() const { return vector_; }
  /// Returns null unless the column is indexed.
  const IndicesPtr& indices() const { return indices_; }

  /// Returns the position of `row` in the vector. It branches, so inner loops should avoid it.
  size_t Position(size_t row) const {
    if (indices_) return (*indices_)[row];
    return is_constant_ ? 0 : row;
  }
  bool IsValid(size_t row) const { return vector_->IsValid(Position(row)); }
  template <class T>
  const T& At(size_t row) const {
    return vector_->values<T>()[Position(row)];
  }

  /// Returns the rows as contiguous values. This copies them unless the column is flat.
  VectorPtr Flat() const;
  /// Returns the given rows without copying any values.
  Column Select(const IndicesPtr& rows) const;
  Column Slice(size_t offset, size_t size) const;
  /// Returns the bytes that the rows would take in a vector of their own. This depends only on the
  /// values, and for nested types on whether the vector is composed (core/members.h). Vectors that
  /// have crossed an edge never are.
  size_t Bytes() const;

 private:
  VectorPtr vector_;
  IndicesPtr indices_;
  size_t size_ = 0;
  bool is_constant_ = false;
};

}  // namespace tammar::internal

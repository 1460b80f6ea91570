#pragma once

#include <memory>
#include <vector>

#include "core/buffer.h"
#include "core/string_heap.h"
#include "core/type.h"

namespace arrow {
class Array;
}

namespace tammar::internal {

class Vector;
struct Members;
using VectorPtr = std::shared_ptr<const Vector>;
/// A handle that keeps some memory alive.
using Owner = std::shared_ptr<const void>;

/// Contiguous values of one type. Its creator fills it and then shares it as a VectorPtr, after
/// which it is immutable and any thread may read it.
///
/// The slot of a null holds an arbitrary value that is safe to read: 0 or 1 for a bool, and a live
/// view for a string. Kernels may compute on that value, but must not raise an error for it.
class Vector {
 public:
  /// Makes a vector of uninitialised values, none of them null. `type` must not be nested.
  static std::shared_ptr<Vector> Make(const Type& type, size_t size);
  static std::shared_ptr<Vector> Nulls(const Type& type, size_t size);
  /// Takes over filled buffers. `validity` may be empty.
  static std::shared_ptr<Vector> Adopt(const Type& type, size_t size, Buffer values,
                                       Buffer validity);
  /// Points at memory that `owner` keeps alive. `values` must be aligned for the layout. Such a
  /// vector has no padding.
  static std::shared_ptr<Vector> Borrow(const Type& type, size_t size, const void* values,
                                        const uint8_t* validity, Owner owner);
  /// Wraps an Arrow array, which must have exactly the nested `type`.
  static std::shared_ptr<Vector> Wrap(const Type& type, std::shared_ptr<arrow::Array> array);
  /// Makes lists or structs of `members` (see core/members.h). None of them is null at first.
  static std::shared_ptr<Vector> Compose(const Type& type, size_t size, Members members);

  Vector(Type type, size_t size) : type_(std::move(type)), size_(size) {}

  const Type& type() const { return type_; }
  size_t size() const { return size_; }
  template <class T>
  const T* values() const {
    return static_cast<const T*>(values_);
  }
  /// Returns one byte for each value, 0 for a null and 1 otherwise. Null means that there are no
  /// nulls.
  const uint8_t* validity() const { return validity_; }
  bool IsValid(size_t index) const { return validity_ == nullptr || validity_[index] != 0; }
  /// The values of a nested vector. A composed one converts its members at the first call.
  const std::shared_ptr<arrow::Array>& array() const;
  /// Returns null unless Compose made the vector.
  const Members* members() const;
  /// Whether many batches index this vector, so that caching a result for each entry pays off.
  /// Entries may repeat, and some may belong to no row.
  bool is_dictionary() const { return is_dictionary_; }

  /// The vector must own its values, which one from Borrow does not.
  template <class T>
  T* mutable_values() {
    return own_values_.as<T>();
  }
  /// Makes the validity writable: a copy of what it was, or all 1.
  uint8_t* mutable_validity();
  /// Takes the nulls of `other`, which has at least as many values.
  void ShareValidity(const VectorPtr& other);
  /// The heap that holds the text of this vector's own long strings.
  StringHeap& heap() { return heap_; }
  /// Keeps alive what this vector's strings point into.
  void Retain(Owner owner) { owners_.push_back(std::move(owner)); }
  void MarkDictionary() { is_dictionary_ = true; }
  /// Drops the values from `size` on. Not for nested vectors.
  void Truncate(size_t size) { size_ = size; }

 private:
  struct Composition;

  Type type_;
  size_t size_;
  const void* values_ = nullptr;
  const uint8_t* validity_ = nullptr;
  bool is_dictionary_ = false;
  Buffer own_values_;
  Buffer own_validity_;
  StringHeap heap_;
  std::shared_ptr<arrow::Array> array_;
  std::shared_ptr<Composition> composition_;
  std::vector<Owner> owners_;
};

/// Returns the values at `rows`. The text of strings is not copied: the result keeps `source`
/// alive.
std::shared_ptr<Vector> Gather(const VectorPtr& source, const uint32_t* rows, size_t count);

/// out[i] = values[rows[i]], for any layout but kArrow.
void GatherValues(Layout layout, const void* values, const uint32_t* rows, size_t count, void* out);

}  // namespace tammar::internal

#include "core/vector.h"

#include <arrow/array/array_base.h>

#include <mutex>

#include "core/members.h"

namespace tammar::internal {

struct Vector::Composition {
  Members members;
  std::mutex mutex;
  ArrowArrayPtr exported;
};

std::shared_ptr<Vector> Vector::Make(const Type& type, size_t size) {
  TAMMAR_CHECK(type.layout() != Layout::kArrow);
  return Adopt(type, size, Buffer(size * Width(type.layout())), {});
}

std::shared_ptr<Vector> Vector::Nulls(const Type& type, size_t size) {
  if (type.layout() == Layout::kArrow) return Wrap(type, ArrowNulls(type.ToArrow(), size));
  return Adopt(type, size, Buffer::Zeroed(size * Width(type.layout())), Buffer::Zeroed(size));
}

std::shared_ptr<Vector> Vector::Adopt(const Type& type, size_t size, Buffer values,
                                      Buffer validity) {
  auto vector = std::make_shared<Vector>(type, size);
  vector->values_ = values.as<void>();
  vector->validity_ = validity.as<uint8_t>();
  vector->own_values_ = std::move(values);
  vector->own_validity_ = std::move(validity);
  return vector;
}

std::shared_ptr<Vector> Vector::Borrow(const Type& type, size_t size, const void* values,
                                       const uint8_t* validity, Owner owner) {
  auto vector = std::make_shared<Vector>(type, size);
  vector->values_ = values;
  vector->validity_ = validity;
  vector->Retain(std::move(owner));
  return vector;
}

std::shared_ptr<Vector> Vector::Wrap(const Type& type, std::shared_ptr<arrow::Array> array) {
  auto vector = std::make_shared<Vector>(type, array->length());
  if (array->ComputeLogicalNullCount() > 0) {
    uint8_t* validity = vector->mutable_validity();
    for (int64_t i = 0; i < array->length(); ++i) validity[i] = array->IsValid(i);
  }
  vector->array_ = std::move(array);
  return vector;
}

std::shared_ptr<Vector> Vector::Compose(const Type& type, size_t size, Members members) {
  auto vector = std::make_shared<Vector>(type, size);
  vector->composition_ = std::make_shared<Composition>();
  vector->composition_->members = std::move(members);
  return vector;
}

const std::shared_ptr<arrow::Array>& Vector::array() const {
  if (!composition_) return array_;
  const std::scoped_lock lock(composition_->mutex);
  if (!composition_->exported) composition_->exported = ExportMembers(*this);
  return composition_->exported;
}

const Members* Vector::members() const { return composition_ ? &composition_->members : nullptr; }

uint8_t* Vector::mutable_validity() {
  if (!own_validity_ || validity_ != own_validity_.as<uint8_t>()) {
    own_validity_ = Buffer(size_);
    if (validity_ != nullptr) {
      std::memcpy(own_validity_.as(), validity_, size_);
    } else {
      std::memset(own_validity_.as(), 1, size_);
    }
    validity_ = own_validity_.as<uint8_t>();
  }
  return own_validity_.as<uint8_t>();
}

void Vector::ShareValidity(const VectorPtr& other) {
  validity_ = other->validity();
  if (validity_ != nullptr) Retain(other);
}

void GatherValues(Layout layout, const void* values, const uint32_t* rows, size_t count,
                  void* out) {
  VisitLayout(layout, [=]<class T>() {
    const T* __restrict from = static_cast<const T*>(values);
    T* __restrict to = static_cast<T*>(out);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) to[i] = from[rows[i]];
  });
}

std::shared_ptr<Vector> Gather(const VectorPtr& source, const uint32_t* rows, size_t count) {
  const Type& type = source->type();
  const Layout layout = type.layout();
  if (source->members() != nullptr) return GatherMembers(*source, rows, count);
  if (layout == Layout::kArrow) return Vector::Wrap(type, ArrowTake(source->array(), rows, count));
  Buffer values(count * Width(layout));
  GatherValues(layout, source->values<void>(), rows, count, values.as());
  Buffer validity;
  if (source->validity() != nullptr) {
    validity = Buffer(count);
    GatherValues(Layout::kByte, source->validity(), rows, count, validity.as());
    // Dictionaries and join tables keep a null entry that most batches never use.
    if (std::memchr(validity.as(), 0, count) == nullptr) validity = Buffer();
  }
  auto result = Vector::Adopt(type, count, std::move(values), std::move(validity));
  if (layout == Layout::kString) result->Retain(source);
  return result;
}

}  // namespace tammar::internal

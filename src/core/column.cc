#include "core/column.h"

#include "core/members.h"

namespace tammar::internal {
namespace {

size_t NestedBytes(const Vector& values) {
  const Members* members = values.members();
  if (members == nullptr) return ArrowBytes(values.array());
  size_t bytes = members->offsets.size() * sizeof(int32_t);
  for (const Column& member : members->columns) bytes += member.Bytes();
  return bytes;
}

}  // namespace

Column Column::Constant(VectorPtr single, size_t size) {
  Column column(std::move(single));
  column.size_ = size;
  column.is_constant_ = true;
  return column;
}

Column Column::Nulls(const Type& type, size_t size) {
  return Constant(Vector::Nulls(type, 1), size);
}

VectorPtr Column::Flat() const {
  if (indices_) return Gather(vector_, indices_->data(), size_);
  if (!is_constant_) return vector_;
  const Layout layout = type().layout();
  if (layout == Layout::kArrow || !vector_->IsValid(0)) {
    return Gather(vector_, Buffer::Zeroed(size_ * sizeof(uint32_t)).as<uint32_t>(), size_);
  }
  const std::shared_ptr<Vector> filled = Vector::Make(type(), size_);
  VisitLayout(layout,
              [&]<class T>() { std::fill_n(filled->mutable_values<T>(), size_, T{At<T>(0)}); });
  if (layout == Layout::kString) filled->Retain(vector_);
  return filled;
}

Column Column::Select(const IndicesPtr& rows) const {
  if (is_constant_) return Constant(vector_, rows->size());
  return {vector_, indices_ ? indices_->Take(*rows) : rows};
}

Column Column::Slice(size_t offset, size_t size) const {
  if (offset == 0 && size == size_) return *this;
  if (is_constant_) return Constant(vector_, size);
  if (indices_) return {vector_, Indices::Copy({indices_->data() + offset, size})};
  const Layout layout = type().layout();
  if (vector_->members() != nullptr) {
    return Column(Gather(vector_, Indices::Sequence(offset, size)->data(), size));
  }
  if (layout == Layout::kArrow) {
    return Column(Vector::Wrap(type(), ArrowSlice(vector_->array(), offset, size)));
  }
  const uint8_t* validity = vector_->validity();
  return Column(Vector::Borrow(type(), size, vector_->values<char>() + offset * Width(layout),
                               validity != nullptr ? validity + offset : nullptr, vector_));
}

size_t Column::Bytes() const {
  const Layout layout = type().layout();
  if (layout == Layout::kArrow) return NestedBytes(*Flat());
  size_t bytes = size_ * Width(layout);
  if (layout != Layout::kString) return bytes;
  const auto heap_bytes = [strings = vector_->values<StringView>()](size_t at) {
    return strings[at].is_inline() ? 0 : strings[at].size();
  };
  if (vector_->validity() != nullptr || is_constant_) {
    for (size_t row = 0; row < size_; ++row) bytes += IsValid(row) ? heap_bytes(Position(row)) : 0;
  } else if (indices_) {
    for (const uint32_t at : *indices_) bytes += heap_bytes(at);
  } else {
    for (size_t row = 0; row < size_; ++row) bytes += heap_bytes(row);
  }
  return bytes;
}

}  // namespace tammar::internal

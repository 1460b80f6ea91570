#include "core/column.h"

#include "core/arrow_kernels.h"

namespace tammar::internal {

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
  return Gather(vector_, Buffer::Zeroed(size_ * sizeof(uint32_t)).as<uint32_t>(), size_);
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
  if (layout == Layout::kArrow) {
    return Column(Vector::Wrap(type(), ArrowSlice(vector_->array(), offset, size)));
  }
  const uint8_t* validity = vector_->validity();
  return Column(Vector::Borrow(type(), size, vector_->values<char>() + offset * Width(layout),
                               validity != nullptr ? validity + offset : nullptr, vector_));
}

size_t Column::Bytes() const {
  const Layout layout = type().layout();
  if (layout == Layout::kArrow) return ArrowBytes(Flat()->array());
  size_t bytes = size_ * Width(layout);
  if (layout == Layout::kString) {
    const auto* strings = vector_->values<StringView>();
    for (size_t row = 0; row < size_; ++row) {
      const size_t at = Position(row);
      bytes += strings[at].is_inline() || !vector_->IsValid(at) ? 0 : strings[at].size();
    }
  }
  return bytes;
}

}  // namespace tammar::internal

#include "graph/order.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/comparable.h"

namespace tammar::internal {
namespace {

// Maps the bits of a double to an integer that sorts as the double does. It is its own inverse.
int64_t FlipNegative(int64_t bits) { return bits < 0 ? bits ^ INT64_MAX : bits; }

template <class T>
int64_t OrdinalOf(const T& value) {
  if constexpr (std::is_same_v<T, double>) {
    if (std::isnan(value)) return INT64_MAX - 1;
    // Adding zero turns -0.0 into 0.0.
    return FlipNegative(std::bit_cast<int64_t>(value + 0.0));
  } else if constexpr (std::is_same_v<T, StringView>) {
    // Every string has eight bytes to read, since a short one lies in its view, padded with zeros.
    const uint64_t prefix = __builtin_bswap64(Load<uint64_t>(value.data()));
    return static_cast<int64_t>(prefix) ^ INT64_MIN;
  } else if constexpr (std::is_same_v<T, Int128>) {
    return static_cast<int64_t>(std::clamp<Int128>(value, INT64_MIN, INT64_MAX));
  } else {
    return value;
  }
}

}  // namespace

Mark Mark::At(const Batch& batch, size_t row) {
  return {batch.columns[batch.schema->IndexOf(kTimeColumn)].At<int64_t>(row),
          batch.columns[batch.schema->IndexOf(kPositionColumn)].At<int64_t>(row)};
}

VectorPtr Ordinals(const Column& column, bool descending, bool nulls_first) {
  Column keys = ComparableForm(column);
  if (keys.is_constant()) keys = Column(keys.Flat());
  const size_t rows = keys.size();
  const Layout layout = keys.type().layout();
  const bool may_have_nulls = keys.vector()->validity() != nullptr;
  if (layout == Layout::kInt64 && !descending && !may_have_nulls) {
    const VectorPtr flat = keys.Flat();
    return Vector::Borrow(TypeId::kInt64, rows, flat->values<int64_t>(), nullptr, flat);
  }
  const auto ordinals = Vector::Make(TypeId::kInt64, rows);
  auto* out = ordinals->mutable_values<int64_t>();
  const int64_t flip = descending ? -1 : 0;
  VisitLayout(layout, [&]<class T>() {
    const T* values = keys.vector()->values<T>();
    if (keys.is_flat()) {
      for (size_t row = 0; row < rows; ++row) out[row] = OrdinalOf(values[row]) ^ flip;
      return;
    }
    const uint32_t* indices = keys.indices()->data();
    for (size_t row = 0; row < rows; ++row) out[row] = OrdinalOf(values[indices[row]]) ^ flip;
  });
  if (!may_have_nulls) return ordinals;
  const int64_t null_ordinal = nulls_first ? INT64_MIN : INT64_MAX;
  for (size_t row = 0; row < rows; ++row) {
    if (!keys.IsValid(row)) out[row] = null_ordinal;
  }
  return ordinals;
}

bool HasExactOrdinals(const Type& type) {
  const Layout layout = type.layout();
  return layout != Layout::kInt128 && layout != Layout::kString && layout != Layout::kArrow;
}

double FloatOfOrdinal(int64_t ordinal) { return std::bit_cast<double>(FlipNegative(ordinal)); }

Batch Marker::Add(Batch batch, VectorPtr times, int64_t first, int64_t step) {
  if (!marked_) {
    std::vector<Field> fields = batch.schema->fields();
    fields.push_back({kTimeColumn, TypeId::kInt64});
    fields.push_back({kPositionColumn, TypeId::kInt64});
    marked_ = MakeSchema(std::move(fields));
  }
  const auto positions = Vector::Make(TypeId::kInt64, batch.rows);
  auto* out = positions->mutable_values<int64_t>();
  for (size_t row = 0; row < batch.rows; ++row) {
    out[row] = first;
    first += step;
  }
  batch.schema = marked_;
  batch.columns.emplace_back(std::move(times));
  batch.columns.emplace_back(positions);
  return batch;
}

Batch Marker::Remove(const Batch& batch) {
  if (!bare_) {
    std::vector<std::string> names = batch.schema->names();
    std::erase(names, kTimeColumn);
    std::erase(names, kPositionColumn);
    kept_ = batch.schema->IndicesOf(names);
    bare_ = batch.schema->Select(names);
  }
  return batch.Project(kept_, bare_);
}

}  // namespace tammar::internal

// Helpers for reading and making columns in tight loops, whatever their encoding.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/column.h"

namespace tammar::internal {

/// Calls `use(at)`, where at(row) is the row's raw value. `use` is compiled twice: for a flat
/// column, and for one that is read through indices.
template <class T, class Use>
decltype(auto) WithValues(const Column& column, Use&& use) {
  if (column.indices()) {
    return use([values = column.vector()->values<T>(), rows = column.indices()->data()](
                   size_t row) -> const T& { return values[rows[row]]; });
  }
  const VectorPtr flat = column.Flat();
  return use([values = flat->values<T>()](size_t row) -> const T& { return values[row]; });
}

/// VisitLayout for the integer layouts of up to 64 bits.
template <class Visitor>
decltype(auto) VisitShortInteger(Layout layout, Visitor&& visit) {
  if (layout == Layout::kByte) return visit.template operator()<uint8_t>();
  if (layout == Layout::kInt32) return visit.template operator()<int32_t>();
  TAMMAR_CHECK(layout == Layout::kInt64);
  return visit.template operator()<int64_t>();
}

/// Makes a flat column whose row i is `value_of(i)`, or null where that is an empty optional.
template <class T, class ValueOf>
Column GenerateColumn(const Type& type, size_t rows, const ValueOf& value_of) {
  const auto vector = Vector::Make(type, rows);
  T* values = vector->template mutable_values<T>();
  for (size_t row = 0; row < rows; ++row) {
    const std::optional<T> value = value_of(row);
    values[row] = value.value_or(T{});
    if (!value) vector->mutable_validity()[row] = 0;
  }
  return Column(vector);
}

/// Whether a row is in fact null. A vector can have a validity array and no nulls.
inline bool HasNulls(const Vector& vector) {
  return vector.validity() != nullptr &&
         std::memchr(vector.validity(), 0, vector.size()) != nullptr;
}

/// A row number that stands for no row.
inline constexpr uint32_t kNoRow = UINT32_MAX;

/// Makes a column whose row i is values[rows[i]], or otherwise[i] if rows[i] is kNoRow. The two
/// columns must have one type.
Column TakeOr(const Column& values, std::span<const uint32_t> rows, const Column& otherwise);
inline Column TakeOrNull(const Column& values, std::span<const uint32_t> rows) {
  return TakeOr(values, rows, Column::Nulls(values.type(), rows.size()));
}

inline std::vector<Type> TypesOf(std::span<const Column> columns) {
  std::vector<Type> types;
  for (const Column& column : columns) types.push_back(column.type());
  return types;
}

/// Views `values` as a column without nulls. They must not change or move while it is in use.
template <class T>
Column BorrowColumn(TypeId type, const std::vector<T>& values) {
  return Column(Vector::Borrow(type, values.size(), values.data(), nullptr, nullptr));
}

}  // namespace tammar::internal

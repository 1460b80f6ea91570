#include "core/value.h"

#include <bit>

namespace tammar::internal {

Value Value::At(const Column& column, size_t row) {
  const Type& type = column.type();
  if (!column.IsValid(row)) return Null(type);
  return VisitLayout(type.layout(), [&]<class T>() {
    const T& value = column.At<T>(row);
    if constexpr (std::is_same_v<T, StringView>) {
      return String(std::string(value.view()), type);
    } else if constexpr (std::is_same_v<T, double>) {
      return Double(value, type);
    } else {
      return Integer(type, value);
    }
  });
}

Column Value::Repeat(size_t size) const {
  if (is_null()) return Column::Nulls(type_, size);
  auto single = Vector::Make(type_, 1);
  VisitLayout(type_.layout(), [&]<class T>() {
    T& value = *single->mutable_values<T>();
    if constexpr (std::is_same_v<T, StringView>) {
      value = single->heap().Copy(text());
    } else if constexpr (std::is_same_v<T, double>) {
      value = real();
    } else {
      value = static_cast<T>(integer());
    }
  });
  return Column::Constant(std::move(single), size);
}

bool operator==(const Value& a, const Value& b) {
  if (a.type_ != b.type_ || a.data_.index() != b.data_.index()) return false;
  if (!std::holds_alternative<double>(a.data_)) return a.data_ == b.data_;
  return std::bit_cast<uint64_t>(a.real()) == std::bit_cast<uint64_t>(b.real());
}

bool operator<(const Value& a, const Value& b) {
  return std::holds_alternative<double>(a.data_) ? SqlLess(a.real(), b.real()) : a.data_ < b.data_;
}

}  // namespace tammar::internal

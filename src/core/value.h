#pragma once

#include <string>
#include <variant>

#include "core/column.h"

namespace tammar::internal {

/// One value of a type that is not nested, or a null of any type: a literal or a statistic.
class Value {
 public:
  /// Makes a null of the null type.
  Value() = default;
  static Value Null(const Type& type) { return {type, std::monostate{}}; }
  static Value Bool(bool value) { return Integer(TypeId::kBool, value ? 1 : 0); }
  /// Makes a value of any type that is held as an integer, such as a decimal's digits or a date's
  /// days.
  static Value Integer(const Type& type, Int128 value) { return {type, value}; }
  static Value Double(double value, const Type& type = TypeId::kFloat64) { return {type, value}; }
  static Value String(std::string value, const Type& type = TypeId::kString) {
    return {type, std::move(value)};
  }
  static Value At(const Column& column, size_t row);

  const Type& type() const { return type_; }
  bool is_null() const { return data_.index() == 0; }
  Int128 integer() const { return std::get<Int128>(data_); }
  double real() const { return std::get<double>(data_); }
  const std::string& text() const { return std::get<std::string>(data_); }

  /// Returns a constant column of `size` rows with this value.
  Column Repeat(size_t size) const;

  /// Tests for the same type and the same bits, which is stricter than SQL's equality.
  friend bool operator==(const Value& a, const Value& b);
  /// SQL's order, for two values of one type that are not null.
  friend bool operator<(const Value& a, const Value& b);

 private:
  using Data = std::variant<std::monostate, Int128, double, std::string>;
  Value(Type type, Data data) : type_(std::move(type)), data_(std::move(data)) {}

  Type type_ = TypeId::kNull;
  Data data_;
};

}  // namespace tammar::internal

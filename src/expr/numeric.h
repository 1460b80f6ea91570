// Facts about the types that hold numbers as integers, and arithmetic on such numbers.
#pragma once

#include <optional>

#include "core/type.h"

namespace tammar::internal {

inline bool IsExact(const Type& type) { return type.is_integer() || type.is(TypeId::kDecimal); }

struct Range {
  Int128 min;
  Int128 max;

  bool Holds(Int128 value) const { return value >= min && value <= max; }
  bool Holds(const Range& other) const { return Holds(other.min) && Holds(other.max); }
};

/// Returns the range of the raw values of a type that is held as an integer, other than an
/// interval.
Range RangeOf(const Type& type);

/// Returns the decimal type that holds every value of an exact type, except for HUGEINTs of 39
/// digits.
Type AsDecimal(const Type& type);

/// The type of a sum of integers, booleans or decimals.
inline Type ExactSumType(const Type& type) {
  return type.is(TypeId::kDecimal) ? Type::Decimal(Type::kMaxDecimalDigits, type.scale())
                                   : TypeId::kHugeInt;
}

/// Rounds half away from zero. `divisor` is positive.
inline Int128 DivideRounded(Int128 value, Int128 divisor) {
  const auto divide = [](auto a, auto b) -> Int128 {
    const auto rest = a % b;
    return a / b + (rest < 0 ? -(-rest >= b + rest) : rest >= b - rest);
  };
  const auto narrow = static_cast<int64_t>(value);
  return narrow == value && divisor <= INT64_MAX ? divide(narrow, static_cast<int64_t>(divisor))
                                                 : divide(value, divisor);
}

/// `divisor` is positive.
template <class T>
T FloorDivide(T value, std::type_identity_t<T> divisor) {
  return value / divisor - (value % divisor < 0);
}
template <class T>
T FloorModulo(T value, std::type_identity_t<T> divisor) {
  const T rest = value % divisor;
  return rest < 0 ? rest + divisor : rest;
}

/// Returns `value` times 10 to the power of `exponent`, rounded, or nullopt on overflow.
std::optional<Int128> ShiftDigits(Int128 value, int64_t exponent);

/// Throws a data error about `what` unless `value` fits T.
template <class T>
T Narrow(Int128 value, std::string_view what) {
  if (static_cast<T>(value) != value) Fail(Fault::kData, what, " is out of range");
  return static_cast<T>(value);
}

}  // namespace tammar::internal

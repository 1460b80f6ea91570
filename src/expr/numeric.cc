#include "expr/numeric.h"

#include <limits>

namespace tammar::internal {
namespace {

template <class T>
Range Limits() {
  return {std::numeric_limits<T>::min(), std::numeric_limits<T>::max()};
}

}  // namespace

Range RangeOf(const Type& type) {
  switch (type.id()) {
    case TypeId::kBool:
      return {0, 1};
    case TypeId::kInt8:
      return Limits<int8_t>();
    case TypeId::kInt16:
      return Limits<int16_t>();
    case TypeId::kInt32:
    case TypeId::kDate:
      return Limits<int32_t>();
    case TypeId::kUInt8:
      return Limits<uint8_t>();
    case TypeId::kUInt16:
      return Limits<uint16_t>();
    case TypeId::kUInt32:
      return Limits<uint32_t>();
    case TypeId::kUInt64:
      return Limits<uint64_t>();
    case TypeId::kHugeInt: {
      const auto max = static_cast<Int128>(~UInt128{0} >> 1);
      return {-max - 1, max};
    }
    case TypeId::kDecimal:
      return {1 - PowerOfTen(type.precision()), PowerOfTen(type.precision()) - 1};
    default:
      return Limits<int64_t>();
  }
}

Type AsDecimal(const Type& type) {
  if (type.is(TypeId::kDecimal)) return type;
  const Int128 max = RangeOf(type).max;
  int digits = 1;
  while (digits < Type::kMaxDecimalDigits && PowerOfTen(digits) <= max) ++digits;
  return Type::Decimal(digits, 0);
}

std::optional<Int128> ShiftDigits(Int128 value, int64_t exponent) {
  if (value == 0 || exponent == 0) return value;
  if (exponent < -Type::kMaxDecimalDigits) return 0;
  if (exponent < 0) return DivideRounded(value, PowerOfTen(static_cast<int>(-exponent)));
  if (exponent > Type::kMaxDecimalDigits) return std::nullopt;
  Int128 shifted = 0;
  const bool overflows =
      __builtin_mul_overflow(value, PowerOfTen(static_cast<int>(exponent)), &shifted);
  return overflows ? std::nullopt : std::optional(shifted);
}

}  // namespace tammar::internal

#include "core/categories.h"
#include "expr/cast.h"
#include "expr/nested.h"
#include "expr/numeric.h"
#include "expr/unions.h"

namespace tammar::internal {
namespace {

Type CommonInteger(const Type& a, const Type& b) {
  const auto holds_both = [&](const Type& type) {
    return RangeOf(type).Holds(RangeOf(a)) && RangeOf(type).Holds(RangeOf(b));
  };
  for (const Type& type : {a, b, {TypeId::kInt16}, {TypeId::kInt32}, {TypeId::kInt64}}) {
    if (holds_both(type)) return type;
  }
  return TypeId::kHugeInt;
}

Type CommonNumber(const Type& a, const Type& b, bool keep_scale) {
  if (a.is(TypeId::kFloat64) || b.is(TypeId::kFloat64)) return TypeId::kFloat64;
  if (a.is_float() || b.is_float()) return TypeId::kFloat32;
  if (a.is_integer() && b.is_integer()) return CommonInteger(a, b);
  const Type x = AsDecimal(a);
  const Type y = AsDecimal(b);
  const int whole = std::max(x.precision() - x.scale(), y.precision() - y.scale());
  const int scale = std::max(x.scale(), y.scale());
  if (whole + scale <= Type::kMaxDecimalDigits) return Type::Decimal(whole + scale, scale);
  keep_scale |= a.is_integer() || b.is_integer();
  return Type::Decimal(Type::kMaxDecimalDigits,
                       keep_scale ? scale : Type::kMaxDecimalDigits - whole);
}

// The result must not depend on which operand comes first, so two different zones give UTC.
std::string CommonZone(const std::string& a, const std::string& b) {
  if (a.empty() || a == b) return b;
  return b.empty() ? a : "UTC";
}

std::optional<Type> Common(const Type& a, const Type& b, bool compares) {
  if (a.is(TypeId::kUnknown) || b.is(TypeId::kUnknown)) return TypeId::kUnknown;
  if (a == b || b.is(TypeId::kNull)) return a;
  if (a.id() > b.id()) return Common(b, a, compares);
  if (a.is(TypeId::kNull) || (a.is(TypeId::kBool) && b.is_integer())) return b;
  if (IsUnion(a) || IsUnion(b))
    return CommonUnionType(a, b, compares ? ComparisonType : CommonType);
  if (a.is_numeric() && b.is_numeric()) return CommonNumber(a, b, compares);
  if (a.is(TypeId::kDate) && b.is(TypeId::kTimestamp)) return b;
  if (a.is(TypeId::kDuration) && b.is(TypeId::kInterval)) return b;
  if (a.is(TypeId::kString) && b.is(TypeId::kJson)) return compares ? a : b;
  if (b.is(TypeId::kEnum) && (a.is(TypeId::kString) || a.is(TypeId::kEnum))) return TypeId::kString;
  if (a.id() != b.id()) return std::nullopt;
  const TimeUnit finer = std::max(a.unit(), b.unit());
  if (a.is(TypeId::kTimestamp)) return Type::Timestamp(finer, CommonZone(a.zone(), b.zone()));
  if (a.is(TypeId::kNested)) return CommonNestedType(a, b, compares ? ComparisonType : CommonType);
  return a.unit() == finer ? a : b;
}

}  // namespace

std::optional<Type> CommonType(const Type& a, const Type& b) { return Common(a, b, false); }

std::optional<Type> OrderingType(const Type& a, const Type& b) {
  if (IsUnion(a) || IsUnion(b)) return ComparisonType(a, b);
  if (a.is(TypeId::kNested) && b.is(TypeId::kNested) && a != b)
    return CommonNestedType(a, b, OrderingType);
  if (a.is(TypeId::kEnum) && b.is(TypeId::kEnum) && a != b) {
    const auto merged = MergeCategories(a.categories().names(), b.categories().names());
    return merged ? std::optional(Type::Enum(*merged)) : std::nullopt;
  }
  // An ENUM without categories, as an empty file has, gives text no order.
  const auto orders = [](const Type& type, const Type& text) {
    return type.is(TypeId::kEnum) && text.is(TypeId::kString) && !type.categories().names().empty();
  };
  if (orders(a, b)) return a;
  return orders(b, a) ? b : ComparisonType(a, b);
}

std::optional<Type> ComparisonType(const Type& a, const Type& b) { return Common(a, b, true); }

}  // namespace tammar::internal

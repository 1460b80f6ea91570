#include "ops/common/routed_keys.h"

#include <limits>

#include "expr/print.h"

namespace tammar::internal {
namespace {

bool IsRoutedAsItsDouble(const Type& type) {
  return type.is_integer() || type.is(TypeId::kFloat64) ||
         (type.is(TypeId::kDecimal) && type.precision() <= std::numeric_limits<double>::digits10);
}

bool IsRoutedAsItsSecond(const Type& type) {
  return type.id() >= TypeId::kDate && type.id() <= TypeId::kDuration;
}

bool IsRoutedAsItsText(const Type& type) {
  return type.is(TypeId::kString) || type.is(TypeId::kJson) || type.is(TypeId::kEnum);
}

bool AreRoutedAlike(const Type& a, const Type& b) {
  if (a == b || a.is(TypeId::kNull) || b.is(TypeId::kNull)) return true;
  if (IsRoutedAsItsSecond(a) && IsRoutedAsItsSecond(b)) return a.zone().empty() == b.zone().empty();
  if (IsRoutedAsItsText(a) && IsRoutedAsItsText(b)) return true;
  return (a.is_float() && b.is_float()) || (IsRoutedAsItsDouble(a) && IsRoutedAsItsDouble(b));
}

}  // namespace

void CheckRoutedAlike(const ExprPtr& left, const Type& left_type, const ExprPtr& right,
                      const Type& right_type) {
  if (AreRoutedAlike(left_type, right_type)) return;
  Fail(Fault::kQuery, "the keys ", ToSql(left), " and ", ToSql(right), " turned out to be ",
       left_type, " and ", right_type, "; declare their types in new_schema, or cast them");
}

}  // namespace tammar::internal

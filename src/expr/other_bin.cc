#include "expr/other_bin.h"

#include "core/time_units.h"
#include "expr/infinity.h"
#include "expr/nested.h"
#include "expr/numeric.h"

namespace tammar::internal {

std::optional<Column> OtherBin(const Type& type) {
  if (type.is_float())
    return Value::Double(std::numeric_limits<double>::infinity(), type).Repeat(1);
  if (type.is_integer()) return Value::Integer(type, RangeOf(type).max).Repeat(1);
  if (type.is(TypeId::kDate)) return Value::Integer(type, kInfiniteTime<int32_t>).Repeat(1);
  if (type.is(TypeId::kTimestamp)) return Value::Integer(type, kInfiniteTime<int64_t>).Repeat(1);
  if (type.is(TypeId::kTime)) {
    return Value::Integer(type, kSecondsPerDay * PowerOfTen(3 * static_cast<int>(type.unit())))
        .Repeat(1);
  }
  if (type.is(TypeId::kString) || type.is(TypeId::kBinary))
    return Value::String("", type).Repeat(1);
  const std::optional<std::vector<Field>> fields = StructFields(type);
  if (fields && !fields->empty()) {
    std::vector<Column> nulls;
    for (const Field& field : *fields) nulls.push_back(Column::Nulls(field.type, 1));
    return JoinStruct(type, nulls, {});
  }
  const std::optional<Type> item = ItemType(type);
  if (!item || type != ListType(*item)) return std::nullopt;
  return JoinLists(type, {Column::Nulls(*item, 0), {0, 0}}, {});
}

}  // namespace tammar::internal

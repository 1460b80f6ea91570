#include "expr/cast.h"

#include "expr/casts/casts.h"
#include "expr/nested.h"
#include "expr/numeric.h"
#include "expr/unions.h"

namespace tammar::internal {
namespace {

enum class Family : uint8_t { kNull, kNumber, kDateTime, kSpan, kText, kNested };

Family FamilyOf(const Type& type) {
  if (type.id() <= TypeId::kNull) return Family::kNull;
  if (type.id() <= TypeId::kDecimal) return Family::kNumber;
  if (type.id() <= TypeId::kTimestamp) return Family::kDateTime;
  if (type.id() <= TypeId::kInterval) return Family::kSpan;
  return type.is(TypeId::kNested) ? Family::kNested : Family::kText;
}

// Whether a value of the type is fully described by its text.
bool IsTextual(const Type& type) {
  return type.is(TypeId::kString) || type.is(TypeId::kJson) || type.is(TypeId::kEnum) ||
         type.is(TypeId::kUuid);
}

bool AreUuidAndBytes(const Type& a, const Type& b) {
  return (a.is(TypeId::kUuid) && b.is(TypeId::kBinary)) ||
         (b.is(TypeId::kUuid) && a.is(TypeId::kBinary));
}

// Whether values keep their kind in a cast between two different types.
bool KeepsKind(const Type& from, const Type& to) {
  if (FamilyOf(from) != FamilyOf(to) || from.is(TypeId::kBool) || to.is(TypeId::kBool))
    return false;
  if (FamilyOf(from) != Family::kText) return CastExists(from, to);
  if (from.is(TypeId::kString) || to.is(TypeId::kString)) return IsTextual(from) && IsTextual(to);
  return from.id() == to.id() || AreUuidAndBytes(from, to);
}

Column CastOrNull(const Column& column, const Type& to, CastMode mode) {
  const Type& from = column.type();
  if (to.is(TypeId::kNull)) return Column::Nulls(to, column.size());
  if (to.is(TypeId::kString)) return CastToText(column);
  if (to.is(TypeId::kJson)) return CastToJson(column);
  if (IsUnion(to)) return CastToUnion(column, to, mode);
  if (from.is(TypeId::kEnum)) return Cast(EnumToText(column), to, CastMode::kTry);
  if (to.is(TypeId::kEnum)) return TextToEnum(column, to);
  if (to.is(TypeId::kUuid)) return CastToUuid(column);
  if (from.is(TypeId::kUuid)) return Reinterpret(column, to);
  if (from.is(TypeId::kString) && to.is(TypeId::kNested)) {
    const bool is_json_array = ItemType(to) == Type(TypeId::kJson);
    return is_json_array ? CastFromJson(column, to, mode) : TextToNested(column, to, mode);
  }
  if (from.is(TypeId::kString)) return CastFromText(column, to);
  if (from.is(TypeId::kNested)) return CastNested(column, to, mode);
  return FamilyOf(from) == Family::kNumber ? CastNumber(column, to) : CastTemporal(column, to);
}

void CheckNoNewNulls(const Column& column, const Column& result) {
  if (result.vector()->validity() == nullptr) return;
  for (size_t row = 0; row < column.size(); ++row) {
    if (!result.IsValid(row) && column.IsValid(row)) FailCast(column, row, result.type(), "");
  }
}

// A cast has lost nothing if casting back gives the same values.
void CheckUnchanged(const Column& column, const Column& result) {
  const Column back = Cast(result, column.type(), CastMode::kTry);
  VisitLayout(column.type().layout(), [&]<class T>() {
    for (size_t row = 0; row < column.size(); ++row) {
      if (!column.IsValid(row)) continue;
      if (!back.IsValid(row) || !SqlEqual(column.At<T>(row), back.At<T>(row))) {
        FailCast(column, row, result.type(), " without loss");
      }
    }
  });
}

}  // namespace

void FailCast(const Column& column, size_t row, const Type& to, const char* how) {
  constexpr size_t kMaxShown = 100;
  std::string text = Value::At(Cast(column.Slice(row, 1), TypeId::kString), 0).text();
  if (text.size() > kMaxShown) {
    size_t size = kMaxShown;
    while (size > 0 && (text[size] & 0xC0) == 0x80) --size;
    text.replace(size, std::string::npos, "...");
  }
  const char* quote = column.type().is(TypeId::kString) ? "'" : "";
  Fail(Fault::kData, "cannot convert the ", column.type(), ' ', quote, text, quote, " to ", to,
       how);
}

bool CastExists(const Type& from, const Type& to) {
  if (from == to || FamilyOf(from) == Family::kNull || to.is(TypeId::kNull)) return true;
  if (to.is(TypeId::kString) || to.is(TypeId::kJson)) return true;
  if (FamilyOf(to) == Family::kNull) return false;
  if (IsUnion(to)) return UnionCastExists(from, to);
  if (from.is(TypeId::kJson)) return !to.is(TypeId::kNested) || ItemType(to) || StructFields(to);
  if (from.is(TypeId::kString) && to.is(TypeId::kNested)) return NestedCastExists(from, to);
  if (from.is(TypeId::kString) || from.is(TypeId::kEnum)) return !to.is(TypeId::kNested);
  if (FamilyOf(from) != FamilyOf(to)) return false;
  if (FamilyOf(from) == Family::kText) return AreUuidAndBytes(from, to);
  if (from.is(TypeId::kNested)) return NestedCastExists(from, to);
  if (from.is(TypeId::kTime)) return to.is(TypeId::kTime);
  return !(from.is(TypeId::kDate) && to.is(TypeId::kTime));
}

void CheckCastExists(const Type& from, const Type& to) {
  if (!CastExists(from, to)) Fail(Fault::kQuery, "cannot cast ", from, " to ", to);
}

bool CastAlwaysSucceeds(const Type& from, const Type& to) {
  if (from == to || from.is(TypeId::kNull) || to.is(TypeId::kString)) return true;
  if (from.is(TypeId::kTimestamp) && from.unit() >= TimeUnit::kMicro) {
    return to.is(TypeId::kDate) || (to.is(TypeId::kTimestamp) && to.unit() <= from.unit());
  }
  if (FamilyOf(from) != Family::kNumber || FamilyOf(to) != Family::kNumber) return false;
  if (to.is(TypeId::kBool) || to.is(TypeId::kFloat64)) return true;
  if (from.is_float()) return false;
  if (to.is_float()) return true;
  const int shift = to.scale() - from.scale();
  const std::optional<Int128> min = ShiftDigits(RangeOf(from).min, shift);
  const std::optional<Int128> max = ShiftDigits(RangeOf(from).max, shift);
  return min && max && RangeOf(to).Holds(Range{*min, *max});
}

Column Cast(const Column& column, const Type& to, CastMode mode) {
  const Type& from = column.type();
  if (from == to) return column;
  if (from.is(TypeId::kNull)) return Column::Nulls(to, column.size());
  if (mode == CastMode::kLossless && !KeepsKind(from, to)) {
    for (size_t row = 0; row < column.size(); ++row) {
      if (column.IsValid(row)) FailCast(column, row, to, " without loss");
    }
    return Column::Nulls(to, column.size());
  }
  CheckCastExists(from, to);
  if (column.size() == 0) return Column(Vector::Nulls(to, 0));
  if (column.is_constant()) {
    return Column::Constant(Cast(Column(column.vector()), to, mode).Flat(), column.size());
  }
  if (from.is(TypeId::kJson) && !to.is(TypeId::kNull) && !IsUnion(to))
    return CastFromJson(column, to, mode);
  Column result = CastOrNull(column, to, mode);
  if (mode != CastMode::kTry && !CastAlwaysSucceeds(from, to)) CheckNoNewNulls(column, result);
  if (mode == CastMode::kLossless && FamilyOf(from) < Family::kText) CheckUnchanged(column, result);
  return result;
}

Value Cast(const Value& value, const Type& to, CastMode mode) {
  return value.type() == to ? value : Value::At(Cast(value.Repeat(1), to, mode), 0);
}

}  // namespace tammar::internal

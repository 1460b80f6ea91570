#include "expr/cast.h"

#include "expr/casts/casts.h"
#include "expr/numeric.h"

namespace tammar::internal {
namespace {

enum class Family : uint8_t { kNull, kNumber, kMoment, kSpan, kText, kNested };

Family FamilyOf(const Type& type) {
  if (type.id() <= TypeId::kNull) return Family::kNull;
  if (type.id() <= TypeId::kDecimal) return Family::kNumber;
  if (type.id() <= TypeId::kTimestamp) return Family::kMoment;
  if (type.id() <= TypeId::kInterval) return Family::kSpan;
  return type.is(TypeId::kNested) ? Family::kNested : Family::kText;
}

Column CastOrNull(const Column& column, const Type& to, CastMode mode) {
  const Type& from = column.type();
  if (to.is(TypeId::kNull)) return Column::Nulls(to, column.size());
  if (to.is(TypeId::kString)) return CastToText(column);
  if (from.is(TypeId::kString)) return CastFromText(column, to);
  if (from.is(TypeId::kNested)) return CastNested(column, to, mode);
  return FamilyOf(from) == Family::kNumber ? CastNumber(column, to) : CastTemporal(column, to);
}

[[noreturn]] void FailCast(const Column& column, size_t row, const Type& to, const char* how) {
  constexpr size_t kMostShown = 100;
  std::string text = Value::At(Cast(column.Slice(row, 1), TypeId::kString), 0).text();
  if (text.size() > kMostShown) {
    size_t size = kMostShown;
    while (size > 0 && (text[size] & 0xC0) == 0x80) --size;
    text.replace(size, std::string::npos, "...");
  }
  const char* quote = column.type().is(TypeId::kString) ? "'" : "";
  Fail(Fault::kData, "cannot convert the ", column.type(), ' ', quote, text, quote, " to ", to,
       how);
}

void CheckNoNewNulls(const Column& column, const Column& result) {
  if (result.vector()->validity() == nullptr) return;
  for (size_t row = 0; row < column.size(); ++row) {
    if (!result.IsValid(row) && column.IsValid(row)) FailCast(column, row, result.type(), "");
  }
}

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

bool CastExists(const Type& from, const Type& to) {
  if (from == to || FamilyOf(from) == Family::kNull || to.is(TypeId::kNull)) return true;
  if (to.is(TypeId::kString)) return true;
  if (from.is(TypeId::kString)) return FamilyOf(to) != Family::kNull && !to.is(TypeId::kNested);
  if (FamilyOf(from) != FamilyOf(to)) return false;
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
    return to.is(TypeId::kDate) || to.is(TypeId::kTime) ||
           (to.is(TypeId::kTimestamp) && to.unit() <= from.unit());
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
  if (mode == CastMode::kLossless &&
      (FamilyOf(from) != FamilyOf(to) || from.is(TypeId::kBool) || to.is(TypeId::kBool) ||
       FamilyOf(from) == Family::kText || !CastExists(from, to))) {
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
  Column result = CastOrNull(column, to, mode);
  if (mode != CastMode::kTry && !CastAlwaysSucceeds(from, to)) CheckNoNewNulls(column, result);
  if (mode == CastMode::kLossless && !from.is(TypeId::kNested)) CheckUnchanged(column, result);
  return result;
}

Value Cast(const Value& value, const Type& to, CastMode mode) {
  return value.type() == to ? value : Value::At(Cast(value.Repeat(1), to, mode), 0);
}

}  // namespace tammar::internal

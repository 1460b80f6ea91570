#include "storage/acero/substrait_types.h"

#include "core/type.h"

// Protocol Buffers merges the occurrences of a field, so each one is checked, not just the last.
namespace tammar::internal::storage {
namespace {

void CheckDecimal(int64_t precision, int64_t scale) {
  if (precision < 1 || precision > Type::kMaxDecimalDigits || scale < 0 || scale > precision) {
    Fail(Fault::kQuery, "the plan has a decimal of precision ", precision, " and scale ", scale);
  }
}

void CheckTypesAt(const Message& parent, int field, int depth) {
  for (const Message& type : parent.Children(field)) CheckType(type, depth);
}

void CheckMapType(const Message& map, int depth) {
  CheckTypesAt(map, proto::MapType::kKey, depth);
  CheckTypesAt(map, proto::MapType::kValue, depth);
}

}  // namespace

void CheckType(const Message& type, int depth) {
  using Kind = proto::Type;
  ++depth;
  substrait::CheckDepth(depth);
  for (const Message& decimal : type.Children(Kind::kDecimal)) {
    CheckDecimal(decimal.Number(proto::DecimalType::kPrecision),
                 decimal.Number(proto::DecimalType::kScale));
  }
  for (const int kind : {Kind::kFixedChar, Kind::kFixedBinary}) {
    for (const Message& fixed : type.Children(kind)) {
      // Even a null of this type takes `length` bytes of memory.
      const auto length = static_cast<int32_t>(fixed.Number(proto::kOnly));
      if (length < 0 || length > int64_t{substrait::kMaxPlanBytes}) {
        Fail(Fault::kQuery, "the plan has a type of the fixed length ", length);
      }
    }
  }
  for (const int kind : {Kind::kStruct, Kind::kList}) {
    for (const Message& nested : type.Children(kind)) CheckTypesAt(nested, proto::kOnly, depth);
  }
  for (const Message& map : type.Children(Kind::kMap)) CheckMapType(map, depth);
}

void CheckNamedStruct(const Message& schema, int depth) {
  for (const Message& fields : schema.Children(proto::NamedStruct::kStruct)) {
    CheckTypesAt(fields, proto::kOnly, depth);
  }
}

void CheckLiteral(const Message& literal, int depth) {
  using Kind = proto::Literal;
  ++depth;
  substrait::CheckDepth(depth);
  if (literal.Has(Kind::kMap)) Fail(Fault::kQuery, "a plan may have no literal map");
  for (const Message& decimal : literal.Children(Kind::kDecimal)) {
    CheckDecimal(decimal.Number(proto::DecimalLiteral::kPrecision),
                 decimal.Number(proto::DecimalLiteral::kScale));
  }
  for (const int kind : {Kind::kStruct, Kind::kList}) {
    for (const Message& nested : literal.Children(kind)) {
      for (const Message& item : nested.Children(proto::kOnly)) CheckLiteral(item, depth);
    }
  }
  CheckTypesAt(literal, Kind::kNull, depth);
  for (const Message& list : literal.Children(Kind::kEmptyList)) {
    CheckTypesAt(list, proto::kOnly, depth);
  }
  for (const Message& map : literal.Children(Kind::kEmptyMap)) CheckMapType(map, depth);
}

}  // namespace tammar::internal::storage

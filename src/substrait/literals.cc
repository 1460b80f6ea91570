#include "substrait/literals.h"

#include <arrow/util/utf8.h>

#include <bit>
#include <cstring>

#include "core/categories.h"
#include "expr/cast.h"
#include "substrait/fields.h"
#include "substrait/refusal.h"

namespace tammar::internal::substrait {
namespace {

constexpr int64_t kDaySeconds = 86'400;

// Returns the number in little-endian two's complement.
std::string BytesOf(Int128 number) { return {reinterpret_cast<char*>(&number), sizeof(number)}; }

Int128 IntegerIn(std::string_view bytes) {
  Int128 number = 0;
  if (bytes.size() != sizeof(number)) Refuse("a literal has ", bytes.size(), " bytes, not 16");
  std::memcpy(&number, bytes.data(), sizeof(number));
  return number;
}

template <class T>
bool FitsIn(Int128 number) {
  return number == static_cast<T>(number);
}

bool IsInRange(const Type& type, Int128 number) {
  switch (type.id()) {
    case TypeId::kNull:
    case TypeId::kNested:
      return false;
    case TypeId::kBool:
      return number == 0 || number == 1;
    case TypeId::kInt8:
      return FitsIn<int8_t>(number);
    case TypeId::kInt16:
      return FitsIn<int16_t>(number);
    case TypeId::kInt32:
    case TypeId::kDate:
      return FitsIn<int32_t>(number);
    case TypeId::kUInt8:
      return FitsIn<uint8_t>(number);
    case TypeId::kUInt16:
      return FitsIn<uint16_t>(number);
    case TypeId::kUInt32:
      return FitsIn<uint32_t>(number);
    case TypeId::kUInt64:
      return FitsIn<uint64_t>(number);
    case TypeId::kHugeInt:
    case TypeId::kInterval:
      return true;
    case TypeId::kDecimal:
      return number > -PowerOfTen(type.precision()) && number < PowerOfTen(type.precision());
    case TypeId::kTime:
      return number >= 0 && number <= kDaySeconds * PowerOfTen(DigitsOf(type.unit()));
    case TypeId::kEnum:
      return number >= 0 && number < std::ssize(type.categories().names());
    default:
      return FitsIn<int64_t>(number);
  }
}

Value CheckedInteger(const Type& type, Int128 number) {
  if (!IsInRange(type, number)) Refuse("a literal is out of the range of ", type);
  return Value::Integer(type, number);
}

Value CheckedText(std::string_view text, const Type& type) {
  arrow::util::InitializeUTF8();
  if (!arrow::util::ValidateUTF8(text)) Refuse("a literal's text is not UTF-8");
  return Value::String(std::string(text), type);
}

// A type variation may make an integer unsigned. Its bits are then written as a signed number.
Value ReadInteger(const Type& type, int64_t number) {
  if (type.is(TypeId::kUInt64)) return Value::Integer(type, static_cast<uint64_t>(number));
  if (type.is(TypeId::kUInt32)) return Value::Integer(type, static_cast<uint32_t>(number));
  return CheckedInteger(type, number);
}

Value ReadTicks(const Message& time, int kind) {
  const int64_t digits = time.Number(proto::TimeLiteral::kPrecision);
  const TimeUnit unit = UnitWith(digits);
  const Type type = kind == proto::Literal::kTime
                        ? Type::Time(unit)
                        : Type::Timestamp(unit, kind == proto::Literal::kInstant ? "UTC" : "");
  const Int128 factor = PowerOfTen(DigitsOf(type.unit()) - static_cast<int>(digits));
  return CheckedInteger(type, time.Number(proto::TimeLiteral::kTicks) * factor);
}

Value ReadInterval(const Message& year_to_month, const Message& day_to_second) {
  using Day = proto::DayInterval;
  const Int128 months = Int128{year_to_month.Number(proto::YearInterval::kYears)} * 12 +
                        year_to_month.Number(proto::YearInterval::kMonths);
  const int64_t days = day_to_second.Number(Day::kDays);
  const int64_t digits = day_to_second.Number(Day::kPrecision);
  UnitWith(digits);  // This refuses a precision past nanoseconds.
  const Int128 nanos = day_to_second.Number(Day::kSeconds) * PowerOfTen(9) +
                       day_to_second.Number(Day::kMicros) * PowerOfTen(3) +
                       day_to_second.Number(Day::kTicks) * PowerOfTen(9 - static_cast<int>(digits));
  if (!FitsIn<int32_t>(months) || !FitsIn<int32_t>(days) || !FitsIn<int64_t>(nanos)) {
    Refuse("a literal is out of the range of INTERVAL");
  }
  const Interval interval{static_cast<int32_t>(months), static_cast<int32_t>(days),
                          static_cast<int64_t>(nanos)};
  return Value::Integer(TypeId::kInterval, std::bit_cast<Int128>(interval));
}

// Arrow wraps a number or a text in a message of one field.
Value ReadWrapped(const Message& wrapper, const Type& type, std::string_view name) {
  if (type.is(TypeId::kString)) return CheckedText(wrapper.Text(proto::kOnly), type);
  if (type.is(TypeId::kBinary)) return Value::String(std::string(wrapper.Text(proto::kOnly)), type);
  const int64_t number = wrapper.Number(proto::kOnly);
  if (type.is_integer() || name == "time_nanos") return ReadInteger(type, number);
  if (name == "time_seconds") return CheckedInteger(type, number * PowerOfTen(6));
  if (name == "time_millis") return CheckedInteger(type, number * PowerOfTen(3));
  if (name == "date_millis") return CheckedInteger(type, number / (1000 * kDaySeconds));
  Refuse("a literal of the type '", name, "' is not supported");
}

// Tammar writes a user-defined literal as a struct of one field: a string, a 64-bit integer, or the
// 16 bytes of a wider one.
Value ReadUserLiteral(const Message& literal, const TypeReader& types) {
  using Fields = proto::UserLiteral;
  literal.CheckFields("a literal",
                      {Fields::kAnchor, Fields::kAny, Fields::kParameters, Fields::kStruct});
  const int64_t anchor = literal.Number(Fields::kAnchor);
  const Type type = types.ReadUserDefined(anchor, literal.Children(Fields::kParameters));
  const Declared& declared = types.extensions().TypeAt(anchor);
  if (literal.Has(Fields::kAny) && !declared.is_own()) {
    return ReadWrapped(literal.Child(Fields::kAny).Child(proto::Any::kBytes), type, declared.name);
  }
  if (!declared.is_own() && !type.is_integer()) {
    Refuse("a literal of ", declared, " is not supported");
  }
  const Message field = literal.Child(proto::UserLiteral::kStruct).Child(proto::kOnly);
  if (type.is(TypeId::kJson)) return CheckedText(field.Text(proto::Type::kString), type);
  const int kind = LiteralKind(field);
  // The standard writes its unsigned integers as decimal digits.
  if (kind == proto::Type::kString && type.is_integer()) {
    return Cast(CheckedText(field.Text(kind), TypeId::kString), type);
  }
  if (type.layout() == Layout::kString || type.is_float() || kind == 0) {
    Refuse("a literal of ", declared, " is malformed");
  }
  return CheckedInteger(
      type, kind == proto::Type::kFixedBinary ? IntegerIn(field.Text(kind)) : field.Number(kind));
}

std::string WriteUserLiteral(const Value& value, ExtensionWriter& extensions) {
  const OwnType type = WriteOwnType(value.type(), extensions);
  std::string literal = NumberField(proto::UserLiteral::kAnchor, type.anchor);
  for (const std::string& parameter : type.parameters) {
    literal += TextField(proto::UserLiteral::kParameters, parameter);
  }
  std::string field;
  if (value.type().is(TypeId::kJson)) {
    field = TextField(proto::Type::kString, value.text());
  } else if (value.type().layout() == Layout::kInt128) {
    field = TextField(proto::Type::kFixedBinary, BytesOf(value.integer()));
  } else {
    field = NumberField(proto::Type::kInt64, static_cast<int64_t>(value.integer()));
  }
  return literal + TextField(proto::UserLiteral::kStruct, TextField(proto::kOnly, field));
}

}  // namespace

int LiteralKind(const Message& literal) {
  return literal.KindBesides({proto::Literal::kNullable, proto::Literal::kVariation});
}

std::string WriteLiteral(const Value& value, ExtensionWriter& extensions) {
  using Kind = proto::Literal;
  const Type& type = value.type();
  if (value.is_null()) return TextField(Kind::kNull, WriteType(type, extensions));
  if (const std::optional<int> kind = PlainKindOf(type)) {
    if (type.is(TypeId::kFloat32)) return FloatField(*kind, static_cast<float>(value.real()));
    if (type.is(TypeId::kFloat64)) return DoubleField(*kind, value.real());
    if (type.layout() == Layout::kString) return TextField(*kind, value.text());
    return NumberField(*kind, static_cast<int64_t>(value.integer()));
  }
  if (type.is(TypeId::kUuid)) return TextField(Kind::kUuid, value.text());
  if (type.is(TypeId::kDecimal)) {
    return TextField(Kind::kDecimal,
                     TextField(proto::DecimalLiteral::kDigits, BytesOf(value.integer())) +
                         NumberField(proto::DecimalLiteral::kPrecision, type.precision()) +
                         NumberField(proto::DecimalLiteral::kScale, type.scale()));
  }
  if (type.is(TypeId::kTime) || (type.is(TypeId::kTimestamp) && type.zone().empty())) {
    return TextField(
        type.is(TypeId::kTime) ? Kind::kTime : Kind::kTimestamp,
        NumberField(proto::TimeLiteral::kPrecision, DigitsOf(type.unit())) +
            NumberField(proto::TimeLiteral::kTicks, static_cast<int64_t>(value.integer())));
  }
  return TextField(Kind::kUserDefined, WriteUserLiteral(value, extensions));
}

Value ReadValue(const Message& literal, const TypeReader& types) {
  using Kind = proto::Literal;
  using Plain = proto::Type;
  const int kind = LiteralKind(literal);
  const auto varied = [&](const Type& usual) {
    return types.ApplyVariation(usual, literal.Number(Kind::kVariation));
  };
  const auto integer = [&](const Type& usual) {
    return ReadInteger(varied(usual), literal.Number(kind));
  };
  const auto checked = [&](Value value) {
    if (varied(value.type()) != value.type()) Refuse("a variation changes a ", value.type());
    return value;
  };
  switch (kind) {
    case Kind::kNull:
      return Value::Null(types.Read(literal.Child(kind)));
    case Plain::kBool:
      return integer(TypeId::kBool);
    case Plain::kInt8:
      return integer(TypeId::kInt8);
    case Plain::kInt16:
      return integer(TypeId::kInt16);
    case Plain::kInt32:
      return integer(TypeId::kInt32);
    case Plain::kInt64:
      return integer(TypeId::kInt64);
    case Plain::kDate:
      return integer(TypeId::kDate);
    case Plain::kMicroTime:
      return integer(TypeId::kTime);
    case Plain::kMicroTimestamp:
      return integer(TypeId::kTimestamp);
    case Kind::kMicroInstant:
      return integer(Type::Timestamp(TimeUnit::kMicro, "UTC"));
    case Plain::kFloat32:
      return Value::Double(std::bit_cast<float>(static_cast<uint32_t>(literal.Number(kind))),
                           varied(TypeId::kFloat32));
    case Plain::kFloat64:
      return Value::Double(std::bit_cast<double>(literal.Number(kind)), varied(TypeId::kFloat64));
    case Plain::kString:
    case Plain::kFixedChar:
      return CheckedText(literal.Text(kind), varied(TypeId::kString));
    case Plain::kVarChar:
      return CheckedText(literal.Child(kind).Text(proto::kOnly), varied(TypeId::kString));
    case Plain::kBinary:
    case Plain::kFixedBinary:
      return Value::String(std::string(literal.Text(kind)), varied(TypeId::kBinary));
    case Kind::kUuid:
      return Value::String(BytesOf(IntegerIn(literal.Text(kind))), varied(TypeId::kUuid));
    case Kind::kDecimal: {
      const Message decimal = literal.Child(kind);
      const Type type = DecimalWith(decimal.Number(proto::DecimalLiteral::kPrecision),
                                    decimal.Number(proto::DecimalLiteral::kScale));
      return CheckedInteger(varied(type), IntegerIn(decimal.Text(proto::DecimalLiteral::kDigits)));
    }
    case Kind::kTime:
    case Kind::kTimestamp:
    case Kind::kInstant:
      return checked(ReadTicks(literal.Child(kind), kind));
    case Plain::kYearInterval:
      return checked(ReadInterval(literal.Child(kind), Message("")));
    case Plain::kDayInterval:
      return checked(ReadInterval(Message(""), literal.Child(kind)));
    case Kind::kCompoundInterval: {
      const Message interval = literal.Child(kind);
      return checked(ReadInterval(interval.Child(proto::CompoundInterval::kYearToMonth),
                                  interval.Child(proto::CompoundInterval::kDayToSecond)));
    }
    case Kind::kUserDefined:
      return checked(ReadUserLiteral(literal.Child(kind), types));
    default:
      Refuse("a literal of kind ", kind, " is not supported here");
  }
}

}  // namespace tammar::internal::substrait

// The dialects' casts, except those from text.
#include <charconv>
#include <cmath>

#include "expr/calendar.h"
#include "expr/functions/dialects/dialect.h"
#include "expr/list_access.h"

namespace tammar::internal {
namespace {

std::string FloatText(SqlDialect dialect, double value, bool is_single) {
  if (std::isnan(value)) return "NaN";
  const std::string sign = std::signbit(value) ? "-" : "";
  if (std::isinf(value)) return sign + "Infinity";
  if (value == 0 && dialect == SqlDialect::kTrino) return sign + "0E0";
  const ShortestDigits number(std::abs(value), is_single);
  const std::string digits = std::to_string(number.digits);
  const int power = number.exponent + static_cast<int>(digits.size()) - 1;
  const bool is_postgres = dialect == SqlDialect::kPostgres;
  const auto with_point = [&](const std::string& whole, const std::string& fraction) {
    return sign + whole + (fraction.empty() ? (is_postgres ? "" : ".0") : '.' + fraction);
  };
  const bool is_plain = is_postgres ? power >= -4 && power < (is_single ? 6 : 15)
                                    : dialect == SqlDialect::kSpark && power >= -3 && power < 7;
  if (!is_plain) {
    const std::string mantissa = with_point(digits.substr(0, 1), digits.substr(1));
    if (!is_postgres) return mantissa + 'E' + std::to_string(power);
    return mantissa + (power < 0 ? "e-" : "e+") + (std::abs(power) < 10 ? "0" : "") +
           std::to_string(std::abs(power));
  }
  if (number.exponent >= 0) return with_point(digits + std::string(number.exponent, '0'), "");
  if (power < 0) return with_point("0", std::string(-power - 1, '0') + digits);
  return with_point(digits.substr(0, power + 1), digits.substr(power + 1));
}

// The engines go by a float's printed digits, of which PostgreSQL takes 15, or 6 of a real.
NodePtr FloatToDecimal(SqlDialect dialect, const NodePtr& value, const Type& to, CastMode mode) {
  if (dialect == SqlDialect::kTrino) return CastNode(CastNode(value, TypeId::kString), to, mode);
  const int digits = value->type.is(TypeId::kFloat32) ? 6 : 15;
  const NodePtr text = RowNode(TypeId::kString, {value}, [=](double it) {
    std::array<char, 32> buffer{};
    char* const first = buffer.data();
    char* const last = first + buffer.size();
    return std::string(first,
                       dialect == SqlDialect::kPostgres
                           ? std::to_chars(first, last, it, std::chars_format::general, digits).ptr
                           : std::to_chars(first, last, it).ptr);
  });
  return CastNode(text, to, mode);
}

NodePtr FromNumber(SqlDialect dialect, const NodePtr& value, const Type& to, CastMode mode) {
  const Type& from = value->type;
  if (to.is(TypeId::kBool)) return CallNode("<>", {value, IntegerNode(0)});
  if (to.is(TypeId::kTimestamp) && dialect == SqlDialect::kSpark && !to.zone().empty()) {
    const NodePtr micros = CallNode("spark_multiply", {IntegerNode(kMicrosPerSecond), value});
    return CastNode(CallNode("make_timestamp", {FromNumber(dialect, micros, TypeId::kInt64, mode)}),
                    to);
  }
  if (!to.is_numeric()) return nullptr;
  if (from.is_float() && to.is(TypeId::kDecimal)) return FloatToDecimal(dialect, value, to, mode);
  if (!to.is_integer() || from.is_integer()) return CastNode(value, to, mode);
  if (dialect == SqlDialect::kSpark) return CastNode(CallNode("trunc", {value}), to, mode);
  const bool to_even = dialect == SqlDialect::kPostgres && from.is_float();
  return CastNode(CallNode(to_even ? "postgres_round" : "round", {value}), to, mode);
}

// Whether Tammar's own cast of a member of a list, a map or a struct is the dialects' too.
bool CastsPlainly(const Type& from, const Type& to) {
  if (from == to || from.is(TypeId::kNull)) return true;
  if (from.is_integer()) return to.is_numeric() || to.is(TypeId::kString);
  if (from.is_numeric()) return to.is_float() || (IsExact(from) && to.is(TypeId::kDecimal));
  if (ItemType(from) && ItemType(to)) return CastsPlainly(*ItemType(from), *ItemType(to));
  const auto own = StructFields(from);
  const auto wanted = StructFields(to);
  if (!own || !wanted || own->size() != wanted->size()) return false;
  // The dialects match fields by position, and Tammar by name.
  const auto matches = MatchFields(from, to);
  for (size_t i = 0; i < own->size(); ++i) {
    if (matches[i] != i || !CastsPlainly((*own)[i].type, (*wanted)[i].type)) return false;
  }
  return true;
}

NodePtr BindCast(SqlDialect dialect, const Nodes& args, CastMode mode) {
  NodePtr cast = DialectCast(dialect, args[0], args[1]->type, mode);
  if (!cast) {
    Fail(Fault::kQuery, "a cast from ", args[0]->type, " to ", args[1]->type,
         " is not supported in this dialect");
  }
  return cast;
}

// A literal as the dialect reads it beside a value of the witness's type. Tammar would keep a time
// of day beside a date, and would cast text to the scale of a decimal.
NodePtr BindCompared(SqlDialect dialect, const Nodes& args) {
  const Type type = InSessionZone(args[1])->type;
  if (!args[0]->type.is(TypeId::kString)) {
    return type.is(TypeId::kString) ? CastNode(args[0], TypeId::kFloat64) : args[0];
  }
  if (type.is(TypeId::kDate)) return DialectCast(dialect, args[0], type);
  if (!type.is(TypeId::kTimestamp)) return args[0];
  return DialectCast(dialect, args[0], Type::Timestamp(TimeUnit::kMicro, type.zone()));
}

}  // namespace

NodePtr DialectText(SqlDialect dialect, const NodePtr& value) {
  const Type& type = value->type;
  switch (type.id()) {
    case TypeId::kFloat32:
    case TypeId::kFloat64: {
      const bool is_single = type.is(TypeId::kFloat32);
      if (is_single && dialect == SqlDialect::kTrino) return nullptr;
      return RowNode(TypeId::kString, {value},
                     [=](double it) { return FloatText(dialect, it, is_single); });
    }
    case TypeId::kDecimal: {
      if (dialect == SqlDialect::kPostgres && type.scale() == kNumericPlaces) {
        Fail(Fault::kQuery, "the text of a numeric without a scale is not known: round it first");
      }
      // Tammar prints no 0 before the point if the type has no digit there.
      const int precision = std::min(type.precision() + 1, Type::kMaxDecimalDigits);
      return CastNode(CastNode(value, Type::Decimal(precision, type.scale())), TypeId::kString);
    }
    case TypeId::kTimestamp:
      // Trino prints as many places as the type has, which Tammar's types do not keep.
      if (dialect == SqlDialect::kTrino) return nullptr;
      return CastNode(dialect == SqlDialect::kSpark
                          ? CastNode(InSessionZone(value), TypeId::kTimestamp)
                          : InSessionZone(value),
                      TypeId::kString);
    case TypeId::kBinary:
      return dialect == SqlDialect::kSpark ? CallNode("decode", {value}) : nullptr;
    case TypeId::kTime:
      return dialect == SqlDialect::kPostgres ? CastNode(value, TypeId::kString) : nullptr;
    case TypeId::kDuration:
    case TypeId::kInterval:
    case TypeId::kJson:
    case TypeId::kNested:
      return nullptr;
    default:
      return CastNode(value, TypeId::kString);
  }
}

NodePtr DialectCast(SqlDialect dialect, const NodePtr& value, const Type& to, CastMode mode) {
  const Type& from = value->type;
  if (from == to || from.is(TypeId::kNull)) return CastNode(value, to);
  if (to.is(TypeId::kString)) return DialectText(dialect, value);
  if (from.is(TypeId::kString) || from.is(TypeId::kEnum)) {
    return FromDialectText(dialect, CastNode(value, TypeId::kString), to, mode);
  }
  if (from.is_numeric()) return FromNumber(dialect, value, to, mode);
  if (from.is(TypeId::kBool)) return to.is_numeric() ? CastNode(value, to, mode) : nullptr;
  const bool is_date_time = from.is(TypeId::kDate) || from.is(TypeId::kTimestamp);
  if (is_date_time && to.id() >= TypeId::kDate && to.id() <= TypeId::kTimestamp) {
    return CastNode(InSessionZone(value), to, mode);
  }
  if (from.is(TypeId::kTimestamp) && to.is_numeric() && dialect == SqlDialect::kSpark) {
    const NodePtr seconds = CallNode("epoch", {value});
    return DialectCast(dialect, to.is_integer() ? CallNode("floor", {seconds}) : seconds, to, mode);
  }
  if (from.is(TypeId::kDuration) && to.is(TypeId::kInterval)) return CastNode(value, to, mode);
  if (!from.is(TypeId::kNested)) return nullptr;
  return CastsPlainly(from, to) ? CastNode(value, to, mode) : nullptr;
}

void AddDialectCasts(Registry& registry) {
  // The second argument is a witness.
  AddForDialects(
      registry, "cast", 2, 2,
      [](SqlDialect dialect, const Nodes& args) {
        return BindCast(dialect, args, CastMode::kStrict);
      },
      {.strictness = ScalarProperties::Strictness::kFirst, .preserves_cardinality = true});
  AddForDialects(registry, "try_cast", 2, 2, [](SqlDialect dialect, const Nodes& args) {
    return BindCast(dialect, args, CastMode::kTry);
  });
  AddForDialects(registry, "text", 1, 1, [](SqlDialect dialect, const Nodes& args) {
    // A function of text would count bytes instead.
    if (args[0]->type.is(TypeId::kBinary)) return NodePtr();
    return BindCast(dialect, {args[0], TextNode("")}, CastMode::kStrict);
  });
  AddForDialects(registry, "compared", 2, 2, BindCompared);
  registry.Add("postgres_numeric", 1, 1, [](const Nodes& args) {
    const Type& type = args[0]->type;
    return DialectCast(SqlDialect::kPostgres, args[0],
                       IsExact(type) ? AsDecimal(type) : NumericType());
  });
}

}  // namespace tammar::internal

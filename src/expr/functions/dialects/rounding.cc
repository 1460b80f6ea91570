// Rounding, with each dialect's ties and result types.
#include <charconv>
#include <cmath>

#include "expr/functions/dialects/dialect.h"
#include "expr/numeric.h"

namespace tammar::internal {
namespace {

// Takes the last `count` digits off, and rounds half away from zero or to the even neighbour.
Int128 DropDigits(Int128 value, int64_t count, bool to_even) {
  if (count > Type::kMaxDecimalDigits) return 0;
  const Int128 unit = PowerOfTen(static_cast<int>(count));
  const Int128 rounded = DivideRounded(value, unit);
  const bool is_tie = count > 0 && FloorModulo(value, unit) == unit / 2;
  return to_even && is_tie && rounded % 2 != 0 ? value / unit : rounded;
}

// Spark rounds the digits that it would print, so 1.005 goes up although its double is less.
double RoundPrinted(double value, bool is_single, int places, bool to_even) {
  if (!std::isfinite(value)) return value;
  const ShortestDigits number(value, /*is_single=*/false);
  const int64_t excess = -int64_t{number.exponent} - places;
  if (excess <= 0) return value;
  const auto digits = static_cast<int64_t>(DropDigits(number.digits, excess, to_even));
  const std::string text = std::to_string(digits) + 'e' + std::to_string(-int64_t{places});
  double result = 0;
  std::from_chars(text.data(), text.data() + text.size(), result);
  return is_single ? static_cast<float>(result) : result;
}

NodePtr RoundExact(const NodePtr& value, int places, bool to_even) {
  const int scale = AsDecimal(value->type).scale();
  if (places >= scale) return value;
  if (!to_even)
    return CallNode("round", {value, ConstantNode(Value::Integer(TypeId::kInt32, places))});
  const Type type = Type::Decimal(Type::kMaxDecimalDigits, std::max(places, 0));
  return RowNode(type, {CastNode(value, Type::Decimal(Type::kMaxDecimalDigits, scale))},
                 [=](Int128 raw) {
                   return DropDigits(raw, scale - places, true) * PowerOfTen(std::max(-places, 0));
                 });
}

Type WithPlaces(const Type& type, int places) {
  const Type decimal = AsDecimal(type);
  const int scale = std::max(places, 0);
  const int whole = decimal.precision() - decimal.scale() + 1;
  return Type::Decimal(std::min(whole + scale, Type::kMaxDecimalDigits), scale);
}

// A result's type depends on the number of places, so that has to be a constant.
int ConstantPlaces(const Nodes& args) {
  if (args.size() == 1) return 0;
  const Range range{-Type::kMaxDecimalDigits, Type::kMaxDecimalDigits};
  if (!IsIntegerConstant(*args[1]) || !range.Holds(args[1]->value().integer())) {
    Fail(Fault::kQuery, "the number of places must be a constant from -38 to 38");
  }
  return static_cast<int>(args[1]->value().integer());
}

NodePtr AsNumber(const NodePtr& value) {
  if (value->type.is(TypeId::kNull)) return CastNode(value, TypeId::kFloat64);
  return value->type.is_numeric() ? value : nullptr;
}

NodePtr BindSparkRound(const Nodes& args, bool to_even) {
  const NodePtr value = AsNumber(args[0]);
  if (!value) return nullptr;
  const Type& type = value->type;
  const int places = ConstantPlaces(args);
  if (type.is_float()) {
    return RowNode(type, {value}, [=, is_single = type.is(TypeId::kFloat32)](double it) {
      return RoundPrinted(it, is_single, places, to_even);
    });
  }
  return CastNode(RoundExact(value, places, to_even),
                  type.is_integer() ? type : WithPlaces(type, std::min(places, type.scale())));
}

NodePtr BindPostgresRound(const Nodes& args) {
  const NodePtr value = AsNumber(args[0]);
  if (!value) return nullptr;
  if (args.size() == 1 && !value->type.is(TypeId::kDecimal)) {
    return RowNode(TypeId::kFloat64, {CastNode(value, TypeId::kFloat64)},
                   [](double it) { return std::nearbyint(it); });
  }
  if (args[0]->type.is(TypeId::kNull)) return CastNode(args[0], NumericType());
  if (value->type.is_float()) return nullptr;
  const int places = ConstantPlaces(args);
  return CastNode(RoundExact(CastNode(value, AsDecimal(value->type)), places, false),
                  WithPlaces(value->type, places));
}

NodePtr BindTrinoRound(const Nodes& args) {
  const NodePtr value = AsNumber(args[0]);
  if (!value) return nullptr;
  const Type& type = value->type;
  if (!type.is(TypeId::kDecimal)) return CastNode(CallNode("round", args), type);
  return CastNode(RoundExact(value, ConstantPlaces(args), false),
                  WithPlaces(type, args.size() == 1 ? 0 : type.scale()));
}

// `name` is floor, ceil, trunc or sign.
NodePtr BindWhole(SqlDialect dialect, std::string_view name, const NodePtr& argument) {
  const NodePtr value = AsNumber(argument);
  if (!value) return nullptr;
  const Type& type = value->type;
  const bool is_sign = name == "sign";
  NodePtr result = type.is_integer() && !is_sign ? value : CallNode(name, {value});
  if (is_sign && type.is_float()) {
    result = CallNode("case", {CallNode("isnan", {value}), value, CastNode(result, type)});
  }
  if (is_sign && dialect == SqlDialect::kSpark) return CastNode(result, TypeId::kFloat64);
  if (type.is(TypeId::kDecimal)) {
    return CastNode(result, is_sign ? Type::Decimal(1, 0) : WithPlaces(type, 0));
  }
  if (dialect == SqlDialect::kTrino) return CastNode(result, type);
  return CastNode(result, dialect == SqlDialect::kSpark ? TypeId::kInt64 : TypeId::kFloat64);
}

}  // namespace

ShortestDigits::ShortestDigits(double value, bool is_single) {
  std::array<char, 32> buffer{};
  char* const first = buffer.data();
  char* const last = first + buffer.size();
  const auto format = std::chars_format::scientific;
  const char* const end = is_single
                              ? std::to_chars(first, last, static_cast<float>(value), format).ptr
                              : std::to_chars(first, last, value, format).ptr;
  const char* at = first + (*first == '-');
  int count = 0;
  for (; *at != 'e'; ++at) {
    if (*at == '.') continue;
    digits = digits * 10 + (*at - '0');
    ++count;
  }
  std::from_chars(at + (at[1] == '+' ? 2 : 1), end, exponent);
  exponent -= count - 1;
  if (value < 0) digits = -digits;
}

void AddDialectRounding(Registry& registry) {
  registry.Add("spark_round", 1, 2, [](const Nodes& args) { return BindSparkRound(args, false); });
  registry.Add("spark_bround", 1, 2, [](const Nodes& args) { return BindSparkRound(args, true); });
  registry.Add("postgres_round", 1, 2, BindPostgresRound);
  registry.Add("trino_round", 1, 2, BindTrinoRound);
  for (const char* name : {"floor", "ceil", "trunc", "sign"}) {
    AddForDialects(registry, name, 1, 1, [name](SqlDialect dialect, const Nodes& args) {
      return BindWhole(dialect, name, args[0]);
    });
  }
  registry.Add("postgres_trunc", 2, 2, [](const Nodes& args) -> NodePtr {
    if (!IsExact(args[0]->type)) return nullptr;
    const NodePtr value = CastNode(args[0], AsDecimal(args[0]->type));
    return CastNode(CallNode("trunc", {value, args[1]}),
                    WithPlaces(value->type, ConstantPlaces(args)));
  });
}

}  // namespace tammar::internal

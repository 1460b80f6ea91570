// Decimal arithmetic under each dialect's rules for precision and scale.
#include <arrow/util/basic_decimal.h>

#include "expr/functions/dialects/dialect.h"
#include "expr/numeric.h"

namespace tammar::internal {
namespace {

using Wide = arrow::BasicDecimal256;

constexpr int kMaxDigits = Type::kMaxDecimalDigits;

Wide Widen(Int128 value) {
  return Wide(
      arrow::BasicDecimal128(static_cast<int64_t>(value >> 64), static_cast<uint64_t>(value)));
}

int CountDigits(Int128 value) {
  int count = 1;
  while (count <= kMaxDigits && (value < 0 ? -value : value) >= PowerOfTen(count)) ++count;
  return count;
}

[[noreturn]] void FailDecimalOverflow(const Type& type) {
  Fail(Fault::kData, "a result overflows ", type);
}

// Rounds half away from zero.
Int128 WideQuotient(const Wide& dividend, const Wide& divisor, const Type& type) {
  Wide quotient;
  Wide rest;
  dividend.Divide(divisor, &quotient, &rest);
  if (Wide::Abs(rest) >= Wide::Abs(divisor) + -Wide::Abs(rest)) {
    quotient += Wide(dividend.Sign() * divisor.Sign());
  }
  if (!quotient.FitsInPrecision(type.precision())) FailDecimalOverflow(type);
  const auto words = quotient.little_endian_array();
  return static_cast<Int128>(UInt128{words[1]} << 64 | words[0]);
}

// Returns `a` times 10 to the power of `shift`, divided by `b` and rounded.
Int128 ShiftedQuotient(Int128 a, Int128 b, int shift, const Type& type) {
  if (b == 0) Fail(Fault::kData, "division by zero");
  if (shift < 0) return WideQuotient(Widen(a), Widen(b).IncreaseScaleBy(-shift), type);
  const std::optional<Int128> shifted = ShiftDigits(b < 0 ? -a : a, shift);
  if (shifted) {
    const Int128 quotient = DivideRounded(*shifted, b < 0 ? -b : b);
    if (!RangeOf(type).Holds(quotient)) FailDecimalOverflow(type);
    return quotient;
  }
  if (CountDigits(a) + shift > 2 * kMaxDigits) FailDecimalOverflow(type);
  return WideQuotient(Widen(a).IncreaseScaleBy(shift), Widen(b), type);
}

// Computes with operands and a result of 128 bits, whatever their precision.
template <class Function>
NodePtr LongDecimalNode(const Type& type, const NodePtr& left, const NodePtr& right,
                        Function function) {
  const auto lengthen = [](const NodePtr& node) {
    return CastNode(node, Type::Decimal(kMaxDigits, AsDecimal(node->type).scale()));
  };
  return CastNode(RowNode(Type::Decimal(kMaxDigits, type.scale()),
                          {lengthen(left), lengthen(right)}, std::move(function), Effect::kMayFail),
                  type);
}

// PostgreSQL holds a numeric in groups of four digits. This is the place and value of the first.
std::pair<int, Int128> LeadingGroup(Int128 value, int scale) {
  if (value == 0) return {0, 0};
  const int place = FloorDivide(CountDigits(value) - 1 - scale, 4);
  const int below = scale + 4 * place;
  const Int128 size = value < 0 ? -value : value;
  return {place, below < 0 ? size * PowerOfTen(-below) : size / PowerOfTen(below)};
}

// A numeric without a scale has as many places as its value needs.
int OwnPlaces(Int128 value, int scale) {
  if (scale != kNumericPlaces) return scale;
  for (; scale > 0 && value % 10 == 0; value /= 10) --scale;
  return scale;
}

// Each quotient gets the places that give it 16 significant digits or a few more.
NodePtr PostgresQuotient(const NodePtr& left, const NodePtr& right, int a_scale, int b_scale) {
  return LongDecimalNode(NumericType(), left, right, [=](Int128 a, Int128 b) {
    const auto [a_place, a_group] = LeadingGroup(a, a_scale);
    const auto [b_place, b_group] = LeadingGroup(b, b_scale);
    const int place = a_place - b_place - (a_group <= b_group);
    const int places = std::min(
        std::max({16 - 4 * place, OwnPlaces(a, a_scale), OwnPlaces(b, b_scale)}), kNumericPlaces);
    const int padding = kNumericPlaces - places;
    const Type type = Type::Decimal(kMaxDigits - padding, places);
    return ShiftedQuotient(a, b, places + b_scale - a_scale, type) * PowerOfTen(padding);
  });
}

// Past 38 digits, Spark reduces the scale, down to six, to keep the digits before the point.
Type SparkAdjusted(int precision, int scale) {
  if (precision <= kMaxDigits) return Type::Decimal(precision, scale);
  return Type::Decimal(kMaxDigits, std::max(kMaxDigits - precision + scale, std::min(scale, 6)));
}

Type DecimalResultType(SqlDialect dialect, char operation, const Type& a, const Type& b) {
  const int a_whole = a.precision() - a.scale();
  const int b_whole = b.precision() - b.scale();
  int scale = std::max(a.scale(), b.scale());
  int whole = std::max(a_whole, b_whole) + 1;
  if (operation == '%') {
    whole = std::min(a_whole, b_whole);
  } else if (operation == '*') {
    const int most = dialect == SqlDialect::kPostgres ? std::max(kNumericPlaces, scale) : INT32_MAX;
    scale = std::min(a.scale() + b.scale(), most);
    whole = a_whole + b_whole + (dialect == SqlDialect::kSpark);
  } else if (operation == '/') {
    if (dialect == SqlDialect::kSpark) scale = std::max(6, a.scale() + b.precision() + 1);
    whole = a_whole + b.scale();
  }
  if (dialect == SqlDialect::kSpark) return SparkAdjusted(whole + scale, scale);
  return Type::Decimal(std::clamp(whole + scale, 1, kMaxDigits), scale);
}

// Spark gives an integer literal just the digits that it has, and a BIGINT one to spare.
Type OperandType(SqlDialect dialect, const Node& node) {
  if (dialect == SqlDialect::kSpark && node.type.is(TypeId::kInt64) && !node.is_literal) {
    return Type::Decimal(20, 0);
  }
  if (dialect != SqlDialect::kSpark || !node.is_literal || !IsIntegerConstant(node)) {
    return AsDecimal(node.type);
  }
  return Type::Decimal(CountDigits(node.value().integer()), 0);
}

// Computes `operation`, rounded to `type`. The operands are treated as having the types `a` and
// `b`.
NodePtr DecimalsAs(const Type& type, char operation, const NodePtr& left, const Type& a,
                   const NodePtr& right, const Type& b) {
  if (operation == '/') return DecimalQuotient(left, right, type);
  const int scale = operation == '*' ? a.scale() + b.scale() : std::max(a.scale(), b.scale());
  if (scale < type.scale()) {
    const Type exact = Type::Decimal(std::max(type.precision() - type.scale() + scale, 1), scale);
    return CastNode(DecimalsAs(exact, operation, left, a, right, b), type);
  }
  if (scale == type.scale() && operation != '%') {
    // Tammar keeps the product of two short decimals short.
    const bool is_long = operation == '*' && type.precision() > Type::kShortDecimalDigits;
    const Type first = is_long ? Type::Decimal(type.precision(), a.scale()) : a;
    return CastNode(CallNode({&operation, 1}, {CastNode(left, first), CastNode(right, b)}), type);
  }
  const Wide unit = Wide::GetScaleMultiplier(scale - type.scale());
  return LongDecimalNode(type, left, right, [=](Int128 x, Int128 y) {
    if (operation == '*') return WideQuotient(Widen(x) * Widen(y), unit, type);
    const Wide first = Widen(x).IncreaseScaleBy(scale - a.scale());
    const Wide second = Widen(operation == '-' ? -y : y).IncreaseScaleBy(scale - b.scale());
    if (operation != '%') return WideQuotient(first + second, unit, type);
    if (y == 0) Fail(Fault::kData, "division by zero");
    return WideQuotient(first + -(first / second * second), unit, type);
  });
}

}  // namespace

NodePtr DecimalQuotient(const NodePtr& left, const NodePtr& right, const Type& type) {
  const int shift = type.scale() + AsDecimal(right->type).scale() - AsDecimal(left->type).scale();
  return LongDecimalNode(type, left, right,
                         [=](Int128 a, Int128 b) { return ShiftedQuotient(a, b, shift, type); });
}

NodePtr DialectDecimals(SqlDialect dialect, char operation, const NodePtr& left,
                        const NodePtr& right) {
  const Type a = OperandType(dialect, *left);
  const Type b = OperandType(dialect, *right);
  if (operation == '/' && dialect == SqlDialect::kPostgres) {
    return PostgresQuotient(left, right, a.scale(), b.scale());
  }
  return DecimalsAs(DecimalResultType(dialect, operation, a, b), operation, left, a, right, b);
}

void AddDialectDecimals(Registry& registry) {
  // The arguments are the operation, its operands, and a witness of the result.
  registry.Add("dialect_decimal", 4, 4, [](const Nodes& args) -> NodePtr {
    const std::string operation = ConstantText(args[0], "the operation");
    const bool is_known = operation.size() == 1 && operation.find_first_of("+-*/%") == 0;
    if (!is_known || !IsExact(args[1]->type) || !IsExact(args[2]->type)) return nullptr;
    if (!args[3]->type.is(TypeId::kDecimal)) return nullptr;
    return DecimalsAs(args[3]->type, operation[0], args[1], AsDecimal(args[1]->type), args[2],
                      AsDecimal(args[2]->type));
  });
}

}  // namespace tammar::internal

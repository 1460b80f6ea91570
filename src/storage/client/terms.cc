#include "storage/client/terms.h"

#include <arrow/array/array_base.h>
#include <arrow/compute/cast.h>

#include <algorithm>

#include "core/arrow_bridge.h"
#include "core/arrow_status.h"
#include "storage/acero.h"

namespace tammar::internal::storage {
namespace {

constexpr int kMostDigits = Type::kMaxDecimalDigits;

Int128 Exactly(char symbol, Int128 a, Int128 b) {
  Int128 result = 0;
  Require(symbol == '+'   ? !__builtin_add_overflow(a, b, &result)
          : symbol == '-' ? !__builtin_sub_overflow(a, b, &result)
                          : !__builtin_mul_overflow(a, b, &result));
  return result;
}

Range Combined(char symbol, const Range& a, const Range& b) {
  const auto [min, max] =
      std::minmax({Exactly(symbol, a.min, b.min), Exactly(symbol, a.min, b.max),
                   Exactly(symbol, a.max, b.min), Exactly(symbol, a.max, b.max)});
  return {min, max};
}

Range Times(const Range& range, Int128 factor) { return Combined('*', range, {factor, factor}); }

Range Within(const Range& range, const Type& type) {
  const Range all = RangeOf(type);
  return {std::clamp(range.min, all.min, all.max), std::clamp(range.max, all.min, all.max)};
}

cp::Expression CheckedCast(cp::Expression value, const Type& to) {
  return cp::call("cast", {std::move(value)}, cp::CastOptions::Safe(to.ToArrow()));
}

// In the decimal type of this scale that has the fewest digits.
Term Tightest(Term term, int scale) {
  const Range range = Times(term.range, PowerOfTen(scale - term.type.scale()));
  int digits = std::max(scale, 1);
  while (digits < kMostDigits && !RangeOf(Type::Decimal(digits, scale)).Holds(range)) ++digits;
  return Converted(std::move(term), Type::Decimal(digits, scale), false);
}

// Acero regroups a chain of one associative function, which changes rounding, overflow and types.
cp::Expression Apart(const std::string& function, cp::Expression operand) {
  const bool is_chain = operand.call() != nullptr && operand.call()->function_name == function;
  return is_chain ? cp::call("coalesce", {std::move(operand)}) : operand;
}

// Gives the operands decimal types, and returns that of Arrow's result.
Type PrepareDecimals(char symbol, Term& a, Term& b) {
  const bool is_product = symbol == '*';
  const int scale =
      is_product ? a.type.scale() + b.type.scale() : std::max(a.type.scale(), b.type.scale());
  const auto digits = [&] {
    const int x = a.type.precision();
    const int y = b.type.precision();
    return (is_product ? x + y : std::max(x, y)) + 1;
  };
  const auto tighten = [&](Term& term) {
    term = Tightest(term, is_product ? term.type.scale() : scale);
  };
  for (Term* term : {&a, &b}) {
    const bool is_ready =
        term->type.is(TypeId::kDecimal) && (is_product || term->type.scale() == scale);
    if (!is_ready || term->expression.literal() != nullptr) tighten(*term);
  }
  for (Term* term : {&a, &b}) {
    if (digits() > kMostDigits) tighten(*term);
  }
  Require(digits() <= kMostDigits);
  return Type::Decimal(digits(), scale);
}

}  // namespace

Term AnyOf(cp::Expression expression, const Type& type) {
  const bool has_range = IsExact(type) || type.is(TypeId::kDate);
  return {std::move(expression), type, has_range ? RangeOf(type) : Range{}};
}

Term LiteralTerm(const Value& value) {
  Term term{cp::literal(Unwrap(ExportColumn(value.Repeat(1))->GetScalar(0))), value.type()};
  if (!value.is_null() && (IsExact(term.type) || term.type.is(TypeId::kDate))) {
    term.range = {value.integer(), value.integer()};
  }
  return term;
}

Term Converted(Term term, const Type& to, bool may_fail) {
  const Type& from = term.type;
  if (from == to) return term;
  if (to.is(TypeId::kFloat64)) {
    constexpr Int128 kExactInDouble = Int128{1} << 53;
    const bool is_small =
        from.is_integer() && Range{-kExactInDouble, kExactInDouble}.Holds(term.range);
    Require(is_small || from.is(TypeId::kFloat32));
    return {CheckedCast(std::move(term.expression), to), to};
  }
  Require(IsExact(from) && IsExact(to) && to.scale() >= from.scale());
  Require(from.is_integer() || !to.is_integer());
  const Range range = Times(term.range, PowerOfTen(to.scale() - from.scale()));
  Require(may_fail || RangeOf(to).Holds(range));
  if (from.is_integer() && !to.is_integer()) {
    // Arrow casts an integer only to a decimal that holds every value of its type.
    constexpr int kIntegerDigits = 20;
    Require(kIntegerDigits + to.scale() <= kMostDigits);
    term.expression = CheckedCast(
        term.expression,
        Type::Decimal(std::max(kIntegerDigits + to.scale(), to.precision()), to.scale()));
  }
  return {CheckedCast(std::move(term.expression), to), to, Within(range, to)};
}

Term Arithmetic(char symbol, Term a, Term b, const Type& type, bool may_fail) {
  const std::string function = symbol == '+'   ? "add_checked"
                               : symbol == '-' ? "subtract_checked"
                                               : "multiply_checked";
  const Type own = type.is(TypeId::kDecimal) ? PrepareDecimals(symbol, a, b) : type;
  Term result{cp::call(function, {Apart(function, a.expression), Apart(function, b.expression)}),
              own};
  if (type.is_float()) return result;
  Require(own.scale() == type.scale());
  result.range = Combined(symbol, a.range, b.range);
  if (RangeOf(type).Holds(result.range)) return result;
  Require(may_fail);
  result.range = Within(result.range, own);
  return Converted(std::move(result), type, may_fail);
}

Term Comparison(const std::string& symbol, const Term& a, const Term& b) {
  const auto plain = [&](const char* function) {
    return cp::call(function, {a.expression, b.expression});
  };
  if (!a.type.is_float()) {
    return {plain(symbol == "="    ? "equal"
                  : symbol == "<>" ? "not_equal"
                  : symbol == "<"  ? "less"
                  : symbol == "<=" ? "less_equal"
                  : symbol == ">"  ? "greater"
                                   : "greater_equal"),
            TypeId::kBool};
  }
  if (symbol == ">") return Comparison("<", b, a);
  if (symbol == "<=") return Comparison(">=", b, a);
  if (symbol == "<>" || symbol == ">=") {
    return {cp::not_(Comparison(symbol == "<>" ? "=" : "<", a, b).expression), TypeId::kBool};
  }
  const cp::Expression a_is_nan = cp::call("is_nan", {a.expression});
  const cp::Expression b_is_nan = cp::call("is_nan", {b.expression});
  return {symbol == "=" ? cp::or_(plain("equal"), cp::and_(a_is_nan, b_is_nan))
                        : cp::or_(plain("less"), cp::and_(cp::not_(a_is_nan), b_is_nan)),
          TypeId::kBool};
}

Term Summand(Term term, Int128 rows) {
  if (term.type.is_float()) return Converted(std::move(term), TypeId::kFloat64, false);
  Require(IsExact(term.type));
  const Range total = Times(term.range, rows);
  if (term.type.is_integer() && RangeOf(TypeId::kInt64).Holds(total)) return term;
  // Acero adds all decimals in 128 bits, and types the total as 38 digits.
  const Type wide = Type::Decimal(kMostDigits, term.type.scale());
  Require(RangeOf(wide).Holds(total));
  return term.type.is_integer() ? Converted(std::move(term), wide, false) : term;
}

}  // namespace tammar::internal::storage

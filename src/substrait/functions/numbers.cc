// The standard's arithmetic, logarithms and rounding.
#include <bit>
#include <limits>

#include "expr/cast.h"
#include "expr/numeric.h"
#include "substrait/functions/functions.h"

namespace tammar::internal::substrait {
namespace {

ExprPtr DoubleLiteral(double number) { return Literal(Value::Double(number)); }
ExprPtr HugeLiteral(Int128 number) { return IntLiteral(number, TypeId::kHugeInt); }
ExprPtr Widened(const ExprPtr& value) { return CastTo(value, TypeId::kHugeInt); }
ExprPtr IsZero(const ExprPtr& value) { return Call("=", {value, IntLiteral(0)}); }
ExprPtr IsNegative(const ExprPtr& value) { return Call("<", {value, IntLiteral(0)}); }

// Floats round as IEEE 754 does by default, and do not overflow. Arrow's plans state the option
// `overflow` for them all the same, so it is accepted.
void AcceptFloatOptions(Invocation& call) {
  call.Choose("rounding", {"TIE_TO_EVEN"});
  ChooseOverflow(call);
}

// Gives `value`, except where `is_special` holds. There, `choice` selects null, NaN or an error.
ExprPtr WithSpecialCase(const ExprPtr& is_special, std::string_view choice, const ExprPtr& value,
                        std::string problem) {
  if (choice == "ERROR") return FailUnless(Not(is_special), value, std::move(problem));
  if (choice == "NULL") return If(is_special, NullLiteral(), value);
  if (choice != "NAN") return value;
  return If(is_special, DoubleLiteral(std::numeric_limits<double>::quiet_NaN()), value);
}

// The engine's functions give NaN outside their domain. This turns that into what `option` asks
// for.
ExprPtr WithinDomain(Invocation& call, const ExprPtr& value, const std::string& option) {
  const std::string_view choice = call.Choose(option, {"NAN", "NULL", "ERROR"});
  if (choice == "NAN") return value;
  return WithSpecialCase(Call("isnan", {value}), choice, value,
                         Cat("an argument of '", call.function.name, "' is outside its domain"));
}

// Returns the type in which a numeric call computes, or refuses arguments that are not numbers. The
// stated type may widen it, as when a tool states a double for the quotient of two integers.
Type WorkingType(const Invocation& call) {
  std::optional<Type> type = TypeId::kNull;
  for (size_t i = 0; type && i < call.args.size(); ++i) {
    const Type own = call.TypeAt(i);
    type = own.is_numeric() || own.is(TypeId::kNull) ? CommonType(*type, own) : std::nullopt;
    if (!type) call.RefuseWith(Cat("an argument of the type ", own));
  }
  const Type& stated = call.stated;
  if (type->is(TypeId::kNull)) return stated.is_numeric() ? stated : TypeId::kInt64;
  const bool widens = stated.is_float() || (stated.is_numeric() && type->is_integer());
  return widens ? CommonType(*type, stated).value_or(*type) : *type;
}

Exprs OperandsAs(const Invocation& call, const Type& type) {
  Exprs operands;
  for (const ExprPtr& arg : call.args) operands.push_back(call.As(arg, type));
  return operands;
}

ExprPtr IntegerResult(Invocation& call, const std::string& function, const Type& type,
                      Exprs operands) {
  const std::string_view overflow = ChooseOverflow(call);
  if (overflow == "ERROR") return Call(function, std::move(operands));
  for (ExprPtr& operand : operands) operand = Widened(operand);
  return Narrowed(Call(function, std::move(operands)), type, overflow);
}

// Returns the result type that functions_arithmetic_decimal.yaml derives.
Type DerivedDecimal(char operation, const Type& a, const Type& b) {
  const int a_whole = a.precision() - a.scale();
  const int b_whole = b.precision() - b.scale();
  int scale = std::max(a.scale(), b.scale());
  int whole = std::max(a_whole, b_whole) + 1;
  if (operation == '%') {
    whole = std::min(a_whole, b_whole);
  } else if (operation == '*') {
    scale = a.scale() + b.scale();
    whole = a_whole + b_whole + 1;
  } else if (operation == '/') {
    scale = std::max(6, a.scale() + b.precision() + 1);
    whole = a_whole + b.precision();
  }
  constexpr int kMost = Type::kMaxDecimalDigits;
  if (whole + scale <= kMost) return Type::Decimal(std::max(whole + scale, 1), scale);
  return Type::Decimal(kMost, std::max(kMost - whole, std::min(scale, 6)));
}

ExprPtr DecimalResult(Invocation& call, char operation, const Type& working) {
  // The result of a silent overflow is undefined, so an error serves for it too.
  call.Choose("overflow", {"ERROR", "SILENT"});
  Exprs operands;
  std::vector<Type> types;
  for (const ExprPtr& arg : call.args) {
    const Type own = call.type_of(arg);
    types.push_back(own.is(TypeId::kNull) ? working : AsDecimal(own));
    operands.push_back(call.As(arg, types.back()));
  }
  const Type derived = DerivedDecimal(operation, types[0], types[1]);
  // Ibis states an operand's type for a product, which would round away what Substrait keeps.
  const bool is_stated = call.stated.is(TypeId::kDecimal) &&
                         (operation == '/' || call.stated.scale() >= derived.scale());
  if (!is_stated && call.stated.is(TypeId::kDecimal)) call.stated = TypeId::kUnknown;
  const ExprPtr witness = Literal(Value::Null(is_stated ? call.stated : derived));
  return Call("dialect_decimal", {TextLiteral({operation}), operands[0], operands[1], witness});
}

ExprPtr SumOrProduct(Invocation& call, char operation) {
  const auto is_number = [&](const ExprPtr& arg) {
    return call.type_of(arg).is_numeric() || call.type_of(arg).is(TypeId::kNull);
  };
  if (!std::ranges::all_of(call.args, is_number)) return TimeArithmetic({operation}, call);
  if (call.args.size() != 2) RefuseFunction(call);
  const Type type = WorkingType(call);
  if (type.is(TypeId::kDecimal)) return DecimalResult(call, operation, type);
  if (type.is_integer()) return IntegerResult(call, {operation}, type, OperandsAs(call, type));
  AcceptFloatOptions(call);
  return Call({operation}, OperandsAs(call, type));
}

ExprPtr Quotient(Invocation& call) {
  const Type type = WorkingType(call);
  if (type.is(TypeId::kDecimal)) return DecimalResult(call, '/', type);
  Exprs operands = OperandsAs(call, type);
  if (type.is_integer()) {
    call.Choose("on_domain_error", {"ERROR", "NULL"});
    if (call.Choose("on_division_by_zero", {"ERROR", "NULL"}) == "NULL") {
      operands[1] = Call("nullif", {operands[1], IntLiteral(0, type)});
    }
    return IntegerResult(call, "//", type, operands);
  }
  AcceptFloatOptions(call);
  const std::string_view on_zero =
      call.Choose("on_division_by_zero", {"IEEE", "LIMIT", "NULL", "ERROR"});
  const ExprPtr is_by_zero = Call("and", {IsZero(operands[1]), Call("is_not_null", {operands[0]})});
  return WithinDomain(call,
                      WithSpecialCase(is_by_zero, on_zero, Call("/", operands), "division by zero"),
                      "on_domain_error");
}

ExprPtr Remainder(Invocation& call) {
  const Type type = WorkingType(call);
  if (type.is(TypeId::kDecimal)) return DecimalResult(call, '%', type);
  ChooseOverflow(call);
  Exprs operands = OperandsAs(call, type);
  if (call.Choose("on_domain_error", {"ERROR", "NULL"}) == "NULL") {
    operands[1] = Call("nullif", {operands[1], CastTo(IntLiteral(0), type)});
  }
  ExprPtr rest = Call("%", operands);
  if (call.Choose("division_type", {"TRUNCATE", "FLOOR"}) == "TRUNCATE") return rest;
  const ExprPtr has_other_sign =
      Call("and", {Not(IsZero(rest)), Call("<>", {IsNegative(rest), IsNegative(operands[1])})});
  return If(has_other_sign, Call("+", {rest, operands[1]}), rest);
}

ExprPtr OfOneNumber(Invocation& call, const std::string& function) {
  if (call.TypeAt(0).is(TypeId::kInterval)) return Call(function, call.args);
  const Type type = WorkingType(call);
  if (type.is_integer()) return IntegerResult(call, function, type, OperandsAs(call, type));
  AcceptFloatOptions(call);
  return Call(function, OperandsAs(call, type));
}

ExprPtr OfReals(Invocation& call) {
  // The standard's sqrt of a decimal has no option for a negative argument, and no result either.
  if (call.TypeAt(0).is(TypeId::kDecimal) && call.function.name == "sqrt") {
    call.options.try_emplace("on_domain_error", std::vector<std::string>{"ERROR"});
  }
  WorkingType(call);
  AcceptFloatOptions(call);
  const ExprPtr value = Call(std::string(call.function.name), OperandsAs(call, TypeId::kFloat64));
  return WithinDomain(call, value, "on_domain_error");
}

ExprPtr Power(Invocation& call) {
  const Type type = WorkingType(call);
  if (type.is_integer()) {
    // Past 128 bits there is no exact result to wrap round, and that is an error.
    const ExprPtr exact = Call("dialect_power", {Widened(call[0]), Widened(call[1])});
    return Narrowed(exact, type, ChooseOverflow(call));
  }
  AcceptFloatOptions(call);
  return WithinDomain(call, Call("pow", OperandsAs(call, TypeId::kFloat64)),
                      "complex_number_result");
}

ExprPtr Logarithm(Invocation& call) {
  const std::string name(call.function.name);
  WorkingType(call);
  AcceptFloatOptions(call);
  Exprs operands = OperandsAs(call, TypeId::kFloat64);
  // The standard names the base first, but describes logb(x, b), and these tools follow that.
  if (call.producer != Producer::kOther) std::ranges::reverse(operands);
  ExprPtr x = operands.back();
  ExprPtr value = Call(name, {x});
  if (name == "logb") value = Call("/", {Call("ln", {x}), Call("ln", {operands[0]})});
  if (name == "log1p") {
    // This computes ln(1 + x). The sum is rounded, which the factor x / ((1 + x) - 1) makes up for.
    const ExprPtr small = x;
    x = Call("+", {small, DoubleLiteral(1)});
    const ExprPtr factor = Call("/", {small, Call("-", {x, DoubleLiteral(1)})});
    value = If(Call("=", {x, DoubleLiteral(1)}), small,
               If(Call("isinf", {x}), Call("ln", {x}), Call("*", {Call("ln", {x}), factor})));
  }
  value = WithinDomain(call, value, "on_domain_error");
  return WithSpecialCase(IsZero(x), call.Choose("on_log_zero", {"MINUS_INFINITY", "NAN", "ERROR"}),
                         value, "the logarithm of zero");
}

ExprPtr Factorial(Invocation& call) {
  const Type type = WorkingType(call);
  const ExprPtr exact =
      FailUnless(Not(IsNegative(call[0])), Call("factorial", {CastTo(call[0], TypeId::kInt32)}),
                 "the factorial of a negative number");
  return type.is_integer() ? Narrowed(exact, type, ChooseOverflow(call)) : exact;
}

ExprPtr Bitwise(Invocation& call, const std::string& function) {
  const Type type = WorkingType(call);
  if (type.is_float() || type.scale() != 0) call.RefuseWith(Cat("arguments of the type ", type));
  return Call(function, OperandsAs(call, type.is_integer() ? type : TypeId::kHugeInt));
}

ExprPtr Shifted(Invocation& call) {
  const Type type = call.TypeAt(0).is(TypeId::kNull) ? TypeId::kInt64 : call.TypeAt(0);
  if (!type.is_integer() || type.is(TypeId::kHugeInt)) call.RefuseWith(Cat("a ", type));
  const Range range = RangeOf(type);
  const auto all_bits = static_cast<uint64_t>(range.max - range.min);
  const ExprPtr is_in_width = Call(
      "and", {Not(IsNegative(call[1])), Call("<", {call[1], IntLiteral(std::popcount(all_bits))})});
  const ExprPtr count = Widened(FailUnless(is_in_width, call[1], "a shift is out of range"));
  const std::string_view name = call.function.name;
  if (name.ends_with("right")) return CastTo(Call(">>", {Widened(call[0]), count}), type);
  const ExprPtr bits = Call("&", {Widened(call[0]), HugeLiteral(all_bits)});
  return Narrowed(Call(name.ends_with("left") ? "<<" : ">>", {bits, count}), type, "SILENT");
}

ExprPtr ToWhole(Invocation& call) {
  const Type type = call.TypeAt(0);
  return type.is_integer() ? call[0] : Call(std::string(call.function.name), call.args);
}

ExprPtr Rounded(Invocation& call) {
  const std::string_view mode = call.Choose(
      "rounding", {"TIE_AWAY_FROM_ZERO", "TIE_TO_EVEN", "TRUNCATE", "AWAY_FROM_ZERO", "FLOOR",
                   "CEILING", "TIE_DOWN", "TIE_UP", "TIE_TOWARDS_ZERO", "TIE_TO_ODD"});
  const ExprPtr x = call[0];
  const ExprPtr places = call.args.size() == 2 ? call.As(call[1], TypeId::kInt32) : IntLiteral(0);
  ExprPtr nearest = Call("round", {x, places});
  ExprPtr even = Call("round_even", {x, places});
  ExprPtr inward = Call("trunc", {x, places});
  if (mode == "TIE_AWAY_FROM_ZERO") return nearest;
  if (mode == "TIE_TO_EVEN") return even;
  if (mode == "TRUNCATE") return inward;

  // The other modes choose between the two neighbours of x: `inward`, towards zero, and `outward`.
  const Int128 digits = call.args.size() == 2 ? call.ConstantAt(1, TypeId::kInt8).integer() : 0;
  if (digits < -18 || digits > 18) call.RefuseWith(Cat("more than 18 places and ", mode));
  const int count = static_cast<int>(digits);
  const ExprPtr unit = count > 0 ? IntLiteral(1, Type::Decimal(count, count))
                                 : IntLiteral(PowerOfTen(-count), TypeId::kInt64);
  const ExprPtr next = Call("+", {inward, Call("*", {Call("sign", {x}), unit})});
  const ExprPtr outward = If(Call("=", {inward, x}), inward, Call("round", {next, places}));
  ExprPtr directed = inward;
  if (mode == "AWAY_FROM_ZERO") directed = outward;
  if (mode == "FLOOR" || mode == "TIE_DOWN") directed = If(IsNegative(x), outward, inward);
  if (mode == "CEILING" || mode == "TIE_UP") directed = If(IsNegative(x), inward, outward);
  if (mode == "TIE_TO_ODD") directed = If(Call("=", {even, inward}), outward, inward);
  if (!mode.starts_with("TIE")) return directed;
  const ExprPtr is_tie = Call("=", {Call("-", {outward, x}), Call("-", {x, inward})});
  return If(is_tie, directed, nearest);
}

}  // namespace

std::string_view ChooseOverflow(Invocation& call) {
  return call.Choose("overflow", {"ERROR", "SILENT", "SATURATE"});
}

ExprPtr Narrowed(const ExprPtr& exact, const Type& type, std::string_view overflow) {
  if (overflow == "ERROR" || type.is(TypeId::kHugeInt)) return CastTo(exact, type);
  const Range range = RangeOf(type);
  const ExprPtr least = HugeLiteral(range.min);
  const ExprPtr most = HugeLiteral(range.max);
  if (overflow == "SATURATE") {
    return CastTo(
        Call("case", {Call("<", {exact, least}), least, Call(">", {exact, most}), most, exact}),
        type);
  }
  const ExprPtr low_bits =
      Call("&", {Call("-", {exact, least}), HugeLiteral(range.max - range.min)});
  return CastTo(Call("+", {low_bits, least}), type);
}

std::vector<FunctionMapping> NumberMappings() {
  return {{"add", 2, 3, [](Invocation& call) { return SumOrProduct(call, '+'); }},
          {"subtract", 2, 3, [](Invocation& call) { return SumOrProduct(call, '-'); }},
          {"multiply", 2, 2, [](Invocation& call) { return SumOrProduct(call, '*'); }},
          {"divide", 2, 2, Quotient},
          {"modulus", 2, 2, Remainder},
          {"negate", 1, 1, [](Invocation& call) { return OfOneNumber(call, "neg"); }},
          {"abs", 1, 1, [](Invocation& call) { return OfOneNumber(call, "abs"); }},
          {"sign", 1, 1,
           [](Invocation& call) {
             ChooseOverflow(call);
             const ExprPtr sign = call.As(Call("sign", call.args), WorkingType(call));
             return call.TypeAt(0).is_float() ? If(Call("isnan", call.args), call[0], sign) : sign;
           }},
          {"power", 2, 2, Power},
          {"sqrt exp cos sin tan cosh sinh tanh acos asin atan acosh asinh atanh radians degrees",
           1, 1, OfReals},
          {"atan2", 2, 2, OfReals},
          {"ln log10 log2 log1p", 1, 1, Logarithm},
          {"logb", 2, 2, Logarithm},
          {"factorial", 1, 1, Factorial},
          {"bitwise_not", 1, 1, [](Invocation& call) { return Bitwise(call, "~"); }},
          {"bitwise_and", 2, 2, [](Invocation& call) { return Bitwise(call, "&"); }},
          {"bitwise_or", 2, 2, [](Invocation& call) { return Bitwise(call, "|"); }},
          {"bitwise_xor", 2, 2, [](Invocation& call) { return Bitwise(call, "xor"); }},
          {"shift_left shift_right shift_right_unsigned", 2, 2, Shifted},
          {"ceil floor", 1, 1, ToWhole},
          {"round", 1, 2, Rounded}};
}

}  // namespace tammar::internal::substrait

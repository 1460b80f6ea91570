// Functions whose result has the kind of their argument: abs, round, floor and their like.
#include <cmath>

#include "expr/functions/plain.h"
#include "expr/numeric.h"
#include "expr/print.h"
#include "expr/specialize.h"

namespace tammar::internal {
namespace {

enum class Mode : uint8_t { kDown, kUp, kTowardZero, kHalfAway, kHalfEven };

double RoundFloat(double x, Mode mode) {
  switch (mode) {
    case Mode::kDown:
      return std::floor(x);
    case Mode::kUp:
      return std::ceil(x);
    case Mode::kTowardZero:
      return std::trunc(x);
    case Mode::kHalfAway:
      return std::round(x);
    default:
      return std::nearbyint(x);
  }
}

Column RoundToWhole(const Column& column, Mode mode) {
  const Column flat(column.Flat());
  auto out = MakeResult(column.type(), {&flat, 1});
  // Baseline x86-64 has no rounding instruction, so this gains from AVX2 even without vectors.
  Vectorized([mode, values = flat.vector()->values<double>(),
              results = out->mutable_values<double>(), size = flat.size()] {
    for (size_t i = 0; i < size; ++i) results[i] = RoundFloat(values[i], mode);
  });
  return Column(std::move(out));
}

NodePtr FloatNode(Mode mode, const NodePtr& value, int64_t digits) {
  if (digits == 0)
    return KernelNode(value->type, {value}, [=](Args args) { return RoundToWhole(args[0], mode); });
  const double unit = std::pow(10.0, std::abs(static_cast<double>(digits)));
  const bool is_single = value->type.is(TypeId::kFloat32);
  return RowNode(value->type, {value}, [=](double x) -> double {
    if (!std::isfinite(x)) return x;
    const double scaled = digits < 0 ? x / unit : x * unit;
    double whole = RoundFloat(scaled, mode);
    if (mode >= Mode::kHalfAway && std::abs(whole - scaled) == 0.5) {
      // The scaling may have made the tie: 2.675 is a little less than it looks.
      const double lost = digits < 0 ? std::fma(-scaled, unit, x) : std::fma(x, unit, -scaled);
      if (lost != 0) whole = lost > 0 ? std::ceil(scaled) : std::floor(scaled);
    }
    const double rounded = digits < 0 ? whole * unit : whole / unit;
    if (!std::isfinite(rounded)) return digits < 0 && std::isinf(unit) ? 0 : x;
    return is_single ? static_cast<float>(rounded) : rounded;
  });
}

template <class T>
T Quotient(T value, T divisor, Mode mode) {
  const T quotient = value / divisor;
  const T rest = value % divisor;
  if (mode == Mode::kDown) return quotient - (rest < 0);
  if (mode == Mode::kUp) return quotient + (rest > 0);
  if (mode == Mode::kTowardZero) return quotient;
  const T behind = rest < 0 ? -rest : rest;
  const T ahead = divisor - behind;
  const bool breaks_tie = (mode == Mode::kHalfAway) | (quotient & 1);
  const int moves = behind + breaks_tie > ahead;
  return quotient + (value < 0 ? -moves : moves);
}

NodePtr ExactNode(Mode mode, const NodePtr& value, int64_t digits) {
  const Type& from = value->type;
  if (digits >= from.scale()) return value;
  const int precision = AsDecimal(from).precision();
  if (digits >= 0) {
    const Type type = Type::Decimal(precision, static_cast<int>(digits));
    const auto node = [&](auto divisor) {
      return RowNode(type, {value},
                     [=](decltype(divisor) x) { return Quotient(x, divisor, mode); });
    };
    const Int128 divisor = PowerOfTen(from.scale() - type.scale());
    return from.layout() == Layout::kInt64 ? node(static_cast<int64_t>(divisor)) : node(divisor);
  }
  const NodePtr wide =
      CastNode(value, from.is_integer() ? TypeId::kHugeInt
                                        : Type::Decimal(Type::kMaxDecimalDigits, from.scale()));
  const auto round = [=, scale = from.scale()](Int128 x) -> Int128 {
    if (digits < scale - Type::kMaxDecimalDigits) return 0;
    const auto zeros = static_cast<int>(-digits);
    const std::optional<Int128> rounded =
        ShiftDigits(Quotient(x, PowerOfTen(scale + zeros), mode), zeros);
    if (!rounded) Fail(Fault::kData, "a rounded number overflows");
    return *rounded;
  };
  return CastNode(RowNode(TypeId::kHugeInt, {wide}, round, Effect::kMayFail),
                  from.is_integer() ? from : Type::Decimal(precision, 0));
}

// Returns null unless `node` is a number or a bare NULL.
NodePtr AsNumber(const NodePtr& node) {
  if (node->type.is(TypeId::kNull)) return CastNode(node, TypeId::kInt64);
  return node->type.is_numeric() ? node : nullptr;
}

NodePtr BindRounding(Mode mode, const Nodes& args) {
  NodePtr value = AsNumber(args[0]);
  const NodePtr digits =
      args.size() > 1 ? args[1] : ConstantNode(Value::Integer(TypeId::kInt64, 0));
  if (!value || !Converts(*digits, TypeId::kInt64)) return nullptr;
  const Type type = value->type;
  if (type.is_integer() && (mode == Mode::kDown || mode == Mode::kUp)) {
    return CastNode(value, TypeId::kFloat64);
  }
  if (type.is_integer() && RangeOf(type).min == 0 && mode != Mode::kTowardZero) {
    value = CastNode(value, type.is(TypeId::kUInt64) ? TypeId::kHugeInt : TypeId::kInt64);
  }
  if (type.scale() > 0 && !digits->is_constant()) {
    Fail(Fault::kQuery, "a DECIMAL can only be rounded to a constant number of places");
  }
  return Specialize(value->type, {value, CastNode(digits, TypeId::kInt64)}, 1,
                    [=](const Nodes& fixed) {
                      const auto places = static_cast<int64_t>(fixed[1]->value().integer());
                      const auto round = type.is_float() ? FloatNode : ExactNode;
                      return round(mode, fixed[0], places);
                    });
}

// A quotient that is a decimal, rounded half to even. A third argument gives its scale.
NodePtr BindDecimalDivision(const Nodes& args) {
  if (!IsExact(args[0]->type) || !IsExact(args[1]->type)) return nullptr;
  const Type a = AsDecimal(args[0]->type);
  const Type b = AsDecimal(args[1]->type);
  int scale = std::max(6, a.scale() + b.precision() + 1);
  if (args.size() > 2) {
    if (!IsIntegerConstant(*args[2]) ||
        !Range{0, Type::kMaxDecimalDigits}.Holds(args[2]->value().integer())) {
      Fail(Fault::kQuery, "the scale of decimal_division must be a constant from 0 to 38");
    }
    scale = static_cast<int>(args[2]->value().integer());
  }
  const int shift = scale - a.scale() + b.scale();
  const Type type = Type::Decimal(std::max(a.precision() + shift, 1), scale);
  const auto wide = [](const NodePtr& node, int places) {
    return CastNode(node, Type::Decimal(Type::kMaxDecimalDigits, places));
  };
  const auto divide = [=](Int128 x, Int128 y) {
    if (y == 0) Fail(Fault::kData, "division by zero");
    const std::optional<Int128> divisor = ShiftDigits(y < 0 ? -y : y, std::max(-shift, 0));
    if (!divisor) Fail(Fault::kData, "the divisor of decimal_division overflows");
    return Quotient((y < 0 ? -x : x) * PowerOfTen(std::max(shift, 0)), *divisor, Mode::kHalfEven);
  };
  return CastNode(
      RowNode(Type::Decimal(Type::kMaxDecimalDigits, scale),
              {wide(args[0], a.scale()), wide(args[1], b.scale())}, divide, Effect::kMayFail),
      type);
}

NodePtr BindMagnitude(const Nodes& args) {
  NodePtr value = AsNumber(args[0]);
  if (!value) return nullptr;
  const Type& type = value->type;
  if (type.is_float()) return RowNode(type, {value}, [](double x) { return std::abs(x); });
  const Range range = RangeOf(type);
  if (range.min == 0) return value;
  const auto node = [&]<class T>(T max) {
    const auto magnitude = [=](T x) -> T {
      if (x < -max)
        Fail(Fault::kData, "abs(", ToSql(Value::Integer(type, x)), ") overflows ", type);
      return x < 0 ? -x : x;
    };
    return RowNode(type, {value}, magnitude, type.is_integer() ? Effect::kMayFail : Effect::kNone);
  };
  if (type.layout() == Layout::kInt32) return node(static_cast<int32_t>(range.max));
  return type.layout() == Layout::kInt64 ? node(static_cast<int64_t>(range.max)) : node(range.max);
}

}  // namespace

void AddRounding(Registry& registry) {
  const auto add = [&](std::string_view names, size_t most, Mode mode) {
    registry.Add(names, 1, most, [=](const Nodes& args) { return BindRounding(mode, args); });
  };
  add("floor", 1, Mode::kDown);
  add("ceil ceiling", 1, Mode::kUp);
  add("trunc", 2, Mode::kTowardZero);
  add("round", 2, Mode::kHalfAway);
  add("round_even roundbankers", 2, Mode::kHalfEven);
  registry.Add("decimal_division", 2, 3, BindDecimalDivision);
  registry.Add("abs", 1, 1, BindMagnitude);
  registry.AddRows("sign", {TypeId::kFloat64}, TypeId::kInt8,
                   [](double x) -> int32_t { return (x > 0) - (x < 0); });
}

}  // namespace tammar::internal

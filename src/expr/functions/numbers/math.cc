// Functions of real numbers, which follow IEEE 754 rather than fail, and of whole numbers.
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/random.h"
#include "expr/functions/numbers/bins.h"
#include "expr/functions/plain.h"
#include "expr/numeric.h"

namespace tammar::internal {
namespace {

using std::numbers::pi;

double LogGamma(double x) {
  int sign = 0;  // std::lgamma would write it to a global.
  return lgamma_r(x, &sign);
}

double AwayToEven(double x) { return std::copysign(2 * std::ceil(std::ceil(std::abs(x)) / 2), x); }

void AddRealFunctions(Registry& registry) {
  const std::pair<const char*, double (*)(double)> unary[] = {
      {"sqrt", std::sqrt},
      {"cbrt", std::cbrt},
      {"exp", std::exp},
      {"ln", std::log},
      {"log log10", std::log10},
      {"log2", std::log2},
      {"sin", std::sin},
      {"cos", std::cos},
      {"tan", std::tan},
      {"cot", [](double x) { return 1 / std::tan(x); }},
      {"asin", std::asin},
      {"acos", std::acos},
      {"atan", std::atan},
      {"sinh", std::sinh},
      {"cosh", std::cosh},
      {"tanh", std::tanh},
      {"asinh", std::asinh},
      {"acosh", std::acosh},
      {"atanh", std::atanh},
      {"gamma", std::tgamma},
      {"lgamma", LogGamma},
      {"even", AwayToEven},
      {"degrees", [](double x) { return x * (180 / pi); }},
      {"radians", [](double x) { return x * (pi / 180); }},
  };
  for (const auto& [names, function] : unary) AddPlain(registry, names, function);
  const std::pair<const char*, double (*)(double, double)> binary[] = {
      {"pow power", std::pow},
      {"atan2", std::atan2},
      {"log", [](double base, double x) { return std::log10(x) / std::log10(base); }},
      {"fdiv", [](double x, double y) { return std::floor(x / y); }},
  };
  for (const auto& [names, function] : binary) AddPlain(registry, names, function);
  const std::pair<const char*, bool (*)(double)> tests[] = {
      {"isnan", std::isnan},
      {"isinf", std::isinf},
      {"isfinite", std::isfinite},
      {"signbit", std::signbit},
  };
  for (const auto& [names, function] : tests) AddPlain(registry, names, function);
}

// This serves DataStream methods, which build expressions without knowing whether a value is a
// float.
NodePtr NanToNull(const Nodes& args) {
  if (!args[0]->type.is_float()) return args[0];
  return RowNode(args[0]->type, args,
                 [](double x) { return std::isnan(x) ? std::nullopt : std::optional(x); });
}

// This serves them too. It turns booleans and unsigned integers into numbers that can be
// subtracted.
NodePtr AsSigned(const Nodes& args) {
  const TypeId id = args[0]->type.id();
  if (id == TypeId::kUInt64) return CastNode(args[0], TypeId::kHugeInt);
  const bool is_unsigned = id == TypeId::kBool || (id >= TypeId::kUInt8 && id <= TypeId::kUInt32);
  return is_unsigned ? CastNode(args[0], TypeId::kInt64) : args[0];
}

// This passes on the argument of interpolate, which must be a number. A cast to a double would
// accept text, and its error for other types would not name the method.
NodePtr Interpolable(const Nodes& args) {
  const Type& type = args[0]->type;
  if (!type.is_numeric() && !type.is(TypeId::kNull)) {
    Fail(Fault::kQuery, "interpolate works only on numbers, not on ", type);
  }
  return args[0];
}

// The remainder that has the sign of the divisor.
template <class Float>
double FlooredRemainder(double x, double y) {
  const auto rest = static_cast<Float>(std::fmod(x, y));
  return rest != 0 && (rest < 0) != (y < 0) ? rest + static_cast<Float>(y) : rest;
}

template <class Float>
double NextAfter(double x, double toward) {
  return std::nextafter(static_cast<Float>(x), static_cast<Float>(toward));
}

// The result is a FLOAT if an argument is one, and none is a DOUBLE.
void AddForBothFloats(Registry& registry, Text name, double (*for_float)(double, double),
                      double (*for_double)(double, double)) {
  const Type type = TypeId::kFloat32;
  registry.Add(name, 2, 2, [=](const Nodes& args) {
    if (UnifiedType(args) != type) return NodePtr();
    return KernelNode(type, CastAll(args, type), PlainKernel(type, for_float));
  });
  AddPlain(registry, name, for_double);
}

uint64_t Magnitude(int64_t x) { return x < 0 ? -static_cast<uint64_t>(x) : x; }

int64_t CommonDivisor(int64_t a, int64_t b) {
  return Narrow<int64_t>(std::gcd(Magnitude(a), Magnitude(b)), "the result of gcd");
}

int64_t CommonMultiple(int64_t a, int64_t b) {
  if (a == 0 || b == 0) return 0;
  const uint64_t divisor = std::gcd(Magnitude(a), Magnitude(b));
  return Narrow<int64_t>(Int128{Magnitude(a) / divisor} * Magnitude(b), "the result of lcm");
}

Int128 WideCommonDivisor(Int128 a, Int128 b) {
  // The least HUGEINT has no opposite, so this works with negative numbers.
  a = a > 0 ? -a : a;
  b = b > 0 ? -b : b;
  while (b < -1) {
    const Int128 rest = a % b;
    a = b;
    b = rest;
  }
  if (b == -1) return 1;
  if (a < -RangeOf(TypeId::kHugeInt).max) Fail(Fault::kData, "the result of gcd is out of range");
  return -a;
}

Int128 CheckedProduct(Int128 a, Int128 b, Text function) {
  Int128 product = 0;
  if (__builtin_mul_overflow(a, b, &product)) {
    Fail(Fault::kData, "the result of ", function, " is out of range");
  }
  return product;
}

Int128 WideCommonMultiple(Int128 a, Int128 b) {
  if (a == 0 || b == 0) return 0;
  const Int128 product = CheckedProduct(a / WideCommonDivisor(a, b), b, "lcm");
  return CheckedProduct(product, product < 0 ? -1 : 1, "lcm");
}

// Adds the overload for integers that a BIGINT may not hold.
void AddForWideIntegers(Registry& registry, Text names, Int128 (*function)(Int128, Int128)) {
  const Type wide = TypeId::kHugeInt;
  registry.Add(names, 2, 2, [=](const Nodes& args) {
    const std::optional<Type> type = UnifiedType(args);
    if (!type || !type->is_integer() || type->layout() != Layout::kInt128) return NodePtr();
    return KernelNode(wide, CastAll(args, wide), PlainKernel(wide, function), Effect::kMayFail);
  });
}

Int128 Binomial(int64_t n, int64_t k) {
  if (n < 0 || k < 0) Fail(Fault::kData, "binom takes no negative numbers");
  if (k > n) return 0;
  Int128 ways = 1;
  for (int64_t i = 1; i <= std::min(k, n - k); ++i) {
    // Dividing first keeps every step below the result.
    const Int128 shared = WideCommonDivisor(ways, i);
    ways = CheckedProduct(ways / shared, (n - i + 1) / (i / shared), "binom");
  }
  return ways;
}

Int128 Factorial(int64_t n) {
  constexpr int64_t kLargest = 33;
  if (n < 0 || n > kLargest) Fail(Fault::kData, "factorial takes 0 to ", kLargest, ", not ", n);
  return n == 0 ? 1 : n * Factorial(n - 1);
}

Column Random(Args args) {
  auto out = Vector::Make(TypeId::kFloat64, args[0].size());
  for (size_t i = 0; i < out->size(); ++i) {
    out->mutable_values<double>()[i] = static_cast<double>(NextRandom() >> 11) * 0x1p-53;
  }
  return Column(std::move(out));
}

}  // namespace

void AddMath(Registry& registry) {
  AddRealFunctions(registry);
  registry.Add("_nan_to_null", 1, 1, NanToNull);
  registry.Add("_signed", 1, 1, AsSigned);
  registry.Add("_interpolable", 1, 1, Interpolable);
  // It asks a grouping to read a plain scan in the order of its source.
  registry.Add("_in_order", 1, 1, [](const Nodes& args) { return args[0]; });
  AddForBothFloats(registry, "fmod", FlooredRemainder<float>, FlooredRemainder<double>);
  AddForBothFloats(registry, "nextafter", NextAfter<float>, NextAfter<double>);
  AddForWideIntegers(registry, "gcd greatest_common_divisor", WideCommonDivisor);
  AddForWideIntegers(registry, "lcm least_common_multiple", WideCommonMultiple);
  AddPlain(registry, "gcd greatest_common_divisor", CommonDivisor, Effect::kMayFail);
  AddPlain(registry, "lcm least_common_multiple", CommonMultiple, Effect::kMayFail);
  registry.AddKernel("factorial", {TypeId::kInt64}, TypeId::kHugeInt,
                     PlainKernel(TypeId::kHugeInt, Factorial), Effect::kMayFail);
  registry.AddKernel("binom", {TypeId::kInt64, TypeId::kInt64}, TypeId::kHugeInt,
                     PlainKernel(TypeId::kHugeInt, Binomial), Effect::kMayFail);
  registry.Add("equi_width_bins", 4, 4, BindEquiWidthBins);
  registry.Add("pi", 0, 0, [](const Nodes&) { return ConstantNode(Value::Double(pi)); });
  registry.Add("random", 0, 0, [](const Nodes&) {
    // The argument tells the kernel how many rows there are.
    return KernelNode(TypeId::kFloat64, {ConstantNode({})}, Random, Effect::kVolatile);
  });
  registry.Declare("random", {.is_volatile = true});
}

}  // namespace tammar::internal

// Functions of real numbers, which follow IEEE 754 rather than fail, and of whole numbers.
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/random.h"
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

uint64_t Magnitude(int64_t x) { return x < 0 ? -static_cast<uint64_t>(x) : x; }

int64_t CommonDivisor(int64_t a, int64_t b) {
  return Narrow<int64_t>(std::gcd(Magnitude(a), Magnitude(b)), "the result of gcd");
}

int64_t CommonMultiple(int64_t a, int64_t b) {
  if (a == 0 || b == 0) return 0;
  const uint64_t divisor = std::gcd(Magnitude(a), Magnitude(b));
  return Narrow<int64_t>(Int128{Magnitude(a) / divisor} * Magnitude(b), "the result of lcm");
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
  AddPlain(registry, "gcd greatest_common_divisor", CommonDivisor, Effect::kMayFail);
  AddPlain(registry, "lcm least_common_multiple", CommonMultiple, Effect::kMayFail);
  registry.AddKernel("factorial", {TypeId::kInt64}, TypeId::kHugeInt,
                     PlainKernel(TypeId::kHugeInt, Factorial), Effect::kMayFail);
  registry.Add("pi", 0, 0, [](const Nodes&) { return ConstantNode(Value::Double(pi)); });
  registry.Add("random", 0, 0, [](const Nodes&) {
    // The argument tells the kernel how many rows there are.
    return KernelNode(TypeId::kFloat64, {ConstantNode({})}, Random, Effect::kVolatile);
  });
  registry.Declare("random", {.is_volatile = true});
}

}  // namespace tammar::internal

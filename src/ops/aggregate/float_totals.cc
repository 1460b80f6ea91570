// Compensated sums, the means that are made of them, and products.
#include <cmath>

#include "ops/aggregate/float_state.h"

namespace tammar::internal {
namespace {

// Keeps what each addition rounds away, as in Neumaier's form of Kahan summation.
struct Compensated {
  void Add(const Compensated& other) {
    const double rounded = sum + other.sum;
    const bool is_larger = std::abs(sum) >= std::abs(other.sum);
    lost += other.lost + (is_larger ? (sum - rounded) + other.sum : (other.sum - rounded) + sum);
    sum = rounded;
  }
  double value() const { return std::isfinite(sum) ? sum + lost : sum; }

  double sum = 0;
  double lost = 0;
};

template <bool kOfLogarithms>
struct FloatTotal {
  static constexpr size_t kArgs = 1;
  static FloatTotal Of(double x) { return {1, {kOfLogarithms ? std::log(x) : x}}; }

  void Add(const FloatTotal& other) {
    count += other.count;
    total.Add(other.total);
  }

  double count = 0;
  Compensated total;
};
using PlainTotal = FloatTotal<false>;
using LogTotal = FloatTotal<true>;

struct WeightedTotal {
  static constexpr size_t kArgs = 2;
  static WeightedTotal Of(double x, double weight) { return {1, {x * weight}, {weight}}; }

  void Add(const WeightedTotal& other) {
    count += other.count;
    products.Add(other.products);
    weights.Add(other.weights);
  }

  double count = 0;
  Compensated products;
  Compensated weights;
};

// The exponent is kept apart once it grows, so that the order of the factors cannot make a
// finite product overflow or vanish on the way.
struct Product {
  static constexpr size_t kArgs = 1;
  static Product Of(double x) { return Product{1, x}.InRange(); }

  void Add(const Product& other) {
    *this = Product{count + other.count, value * other.value, exponent + other.exponent}.InRange();
  }

  Product InRange() const {
    const double size = std::abs(value);
    if ((size > 0x1p-500 && size < 0x1p500) || !std::isfinite(size)) return *this;
    int more = 0;
    const double fraction = std::frexp(value, &more);
    return {count, fraction, exponent + more};
  }

  double count = 0;
  double value = 1;
  double exponent = 0;
};

double TotalOf(const PlainTotal& plain) { return plain.total.value(); }
double MeanOf(const PlainTotal& plain) { return plain.total.value() / plain.count; }
double GeometricMean(const LogTotal& logs) { return std::exp(logs.total.value() / logs.count); }
double WeightedMean(const WeightedTotal& weighted) {
  return weighted.products.value() / weighted.weights.value();
}
double ProductOf(const Product& product) {
  constexpr double kBeyondAnyDouble = 4096;
  return std::ldexp(product.value, static_cast<int>(std::clamp(product.exponent, -kBeyondAnyDouble,
                                                               kBeyondAnyDouble)));
}

}  // namespace

std::vector<AggregateFunction> FloatTotalFunctions() {
  return {
      OfFloats<PlainTotal, TotalOf>({"fsum", "kahan_sum", "sumkahan"}),
      OfFloats<PlainTotal, MeanOf>({"favg"}),
      OfFloats<LogTotal, GeometricMean>({"geomean", "geometric_mean"}),
      OfFloats<WeightedTotal, WeightedMean>({"weighted_avg", "wavg"}),
      OfFloats<Product, ProductOf>({"product"}),
  };
}

}  // namespace tammar::internal

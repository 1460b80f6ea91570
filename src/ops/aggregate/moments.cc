// Variance, skewness, kurtosis, covariance and regression.
#include <cmath>

#include "ops/aggregate/float_state.h"

namespace tammar::internal {
namespace {

// Moments are kept about the running mean, so that a large common offset costs no precision.
struct Spread {
  static constexpr size_t kArgs = 1;
  static Spread Of(double x) { return {1, x, x - x}; }

  void Add(const Spread& other) {
    const double share = other.count / (count + other.count);
    const double gap = other.mean - mean;
    squares += other.squares + count * share * gap * gap;
    mean += gap * share;
    count += other.count;
  }

  double count = 0;
  double mean = 0;
  double squares = 0;
};

// A Spread with the sums of the third and fourth powers too.
struct Shape {
  static constexpr size_t kArgs = 1;
  static Shape Of(double x) { return {1, x, x - x}; }

  void Add(const Shape& other) {
    if (count == 0) {
      *this = other;
      return;
    }
    const double total = count + other.count;
    const double ours = count / total;
    const double theirs = other.count / total;
    const double gap = other.mean - mean;
    const double between = count * theirs * gap * gap;
    fourths += other.fourths + between * gap * gap * (1 - 3 * ours * theirs) +
               6 * gap * gap * (ours * ours * other.squares + theirs * theirs * squares) +
               4 * gap * (ours * other.cubes - theirs * cubes);
    cubes += other.cubes + between * gap * (ours - theirs) +
             3 * gap * (ours * other.squares - theirs * squares);
    squares += other.squares + between;
    mean += gap * theirs;
    count = total;
  }

  double count = 0;
  double mean = 0;
  double squares = 0;
  double cubes = 0;
  double fourths = 0;
};

// As in SQL's regression functions, the dependent variable comes first.
struct JointSpread {
  static constexpr size_t kArgs = 2;
  static JointSpread Of(double y, double x) { return {1, y, x, y - y, x - x, (y - y) * (x - x)}; }

  void Add(const JointSpread& other) {
    const double share = other.count / (count + other.count);
    const double weight = count * share;
    const double y_gap = other.y_mean - y_mean;
    const double x_gap = other.x_mean - x_mean;
    y_squares += other.y_squares + weight * y_gap * y_gap;
    x_squares += other.x_squares + weight * x_gap * x_gap;
    products += other.products + weight * y_gap * x_gap;
    y_mean += y_gap * share;
    x_mean += x_gap * share;
    count += other.count;
  }

  double count = 0;
  double y_mean = 0;
  double x_mean = 0;
  double y_squares = 0;
  double x_squares = 0;
  double products = 0;
};

using Result = std::optional<double>;

// A sample loses one degree of freedom, and a population none.
template <int kLost>
Result Variance(const Spread& spread) {
  if (spread.count <= kLost) return std::nullopt;
  return spread.count == 1 ? 0 : spread.squares / (spread.count - kLost);
}

template <int kLost>
Result Deviation(const Spread& spread) {
  const Result variance = Variance<kLost>(spread);
  return variance ? std::sqrt(*variance) : variance;
}

double ErrorOfMean(const Spread& spread) { return std::sqrt(spread.squares) / spread.count; }

double Finite(double value, std::string_view what) {
  if (!std::isfinite(value)) Fail(Fault::kData, "the ", what, " is out of range");
  return value;
}

Result Skewness(const Shape& shape) {
  const double n = shape.count;
  if (n < 3 || shape.squares == 0) return std::nullopt;
  const double standardized = shape.cubes / shape.squares / std::sqrt(shape.squares);
  return Finite(standardized * n * std::sqrt(n - 1) / (n - 2), "skewness");
}

Result PopulationKurtosis(const Shape& shape) {
  if (shape.count < 2 || shape.squares == 0) return std::nullopt;
  return Finite(shape.fourths / shape.squares / shape.squares * shape.count - 3, "kurtosis");
}

Result SampleKurtosis(const Shape& shape) {
  const double n = shape.count;
  const Result excess = n < 4 ? std::nullopt : PopulationKurtosis(shape);
  return excess ? (n - 1) * ((n + 1) * *excess + 6) / ((n - 2) * (n - 3)) : excess;
}

template <int kLost>
Result Covariance(const JointSpread& joint) {
  return joint.count > kLost ? Result(joint.products / (joint.count - kLost)) : std::nullopt;
}

double Correlation(const JointSpread& joint) {
  return joint.products / (std::sqrt(joint.x_squares) * std::sqrt(joint.y_squares));
}

double Slope(const JointSpread& joint) { return joint.products / joint.x_squares; }

Result Intercept(const JointSpread& joint) {
  if (joint.x_squares == 0) return std::nullopt;
  return joint.y_mean - Slope(joint) * joint.x_mean;
}

Result Determination(const JointSpread& joint) {
  if (joint.x_squares == 0) return std::nullopt;
  return joint.y_squares == 0 ? 1 : std::pow(Correlation(joint), 2);
}

template <double JointSpread::* kField>
double JointField(const JointSpread& joint) {
  return joint.*kField;
}

AggregateFunction PairCount() {
  AggregateFunction function =
      OfFloats<JointSpread, JointField<&JointSpread::count>>({"regr_count"});
  function.finish = [](const FinalState& state) { return Cast(state.columns[0], TypeId::kUInt32); };
  function.is_zero_without_rows = true;
  return function;
}

}  // namespace

std::vector<AggregateFunction> MomentFunctions() {
  return {
      OfFloats<Spread, Variance<1>>({"var_samp", "variance"}),
      OfFloats<Spread, Variance<0>>({"var_pop"}),
      OfFloats<Spread, Deviation<1>>({"stddev_samp", "stddev"}),
      OfFloats<Spread, Deviation<0>>({"stddev_pop"}),
      OfFloats<Spread, ErrorOfMean>({"sem"}),
      OfFloats<Shape, Skewness>({"skewness"}),
      OfFloats<Shape, SampleKurtosis>({"kurtosis"}),
      OfFloats<Shape, PopulationKurtosis>({"kurtosis_pop"}),
      OfFloats<JointSpread, Covariance<1>>({"covar_samp"}),
      OfFloats<JointSpread, Covariance<0>>({"covar_pop"}),
      OfFloats<JointSpread, Correlation>({"corr"}),
      OfFloats<JointSpread, Slope>({"regr_slope"}),
      OfFloats<JointSpread, Intercept>({"regr_intercept"}),
      OfFloats<JointSpread, Determination>({"regr_r2"}),
      OfFloats<JointSpread, JointField<&JointSpread::x_mean>>({"regr_avgx"}),
      OfFloats<JointSpread, JointField<&JointSpread::y_mean>>({"regr_avgy"}),
      OfFloats<JointSpread, JointField<&JointSpread::x_squares>>({"regr_sxx"}),
      OfFloats<JointSpread, JointField<&JointSpread::y_squares>>({"regr_syy"}),
      OfFloats<JointSpread, JointField<&JointSpread::products>>({"regr_sxy"}),
      PairCount(),
  };
}

}  // namespace tammar::internal

// Variance, skewness, kurtosis, covariance and regression.
#include <cmath>

#include "ops/aggregate/float_state.h"

namespace tammar::internal {
namespace {

// The state of a variance. Moments are kept about the running mean, so that a large common offset
// costs no precision. `x - x` is 0, or NaN for a value that is not finite.
struct SecondMoments {
  static constexpr size_t kArgs = 1;
  static SecondMoments Of(double x) { return {1, x, x - x}; }

  void Add(const SecondMoments& other) {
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

// The state of skewness and kurtosis, which adds the sums of the third and fourth powers.
struct FourthMoments {
  static constexpr size_t kArgs = 1;
  static FourthMoments Of(double x) { return {1, x, x - x}; }

  void Add(const FourthMoments& other) {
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

// The state of a covariance or a regression. As in SQL, the dependent variable comes first.
struct JointMoments {
  static constexpr size_t kArgs = 2;
  static JointMoments Of(double y, double x) { return {1, y, x, y - y, x - x, (y - y) * (x - x)}; }

  void Add(const JointMoments& other) {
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
Result Variance(const SecondMoments& moments) {
  if (moments.count <= kLost) return std::nullopt;
  return moments.count == 1 ? 0 : moments.squares / (moments.count - kLost);
}

template <int kLost>
Result Deviation(const SecondMoments& moments) {
  const Result variance = Variance<kLost>(moments);
  return variance ? std::sqrt(*variance) : variance;
}

double ErrorOfMean(const SecondMoments& moments) {
  return std::sqrt(moments.squares) / moments.count;
}

double Finite(double value, std::string_view what) {
  if (!std::isfinite(value)) Fail(Fault::kData, "the ", what, " is out of range");
  return value;
}

Result Skewness(const FourthMoments& moments) {
  const double n = moments.count;
  if (n < 3 || moments.squares == 0) return std::nullopt;
  const double standardized = moments.cubes / moments.squares / std::sqrt(moments.squares);
  return Finite(standardized * n * std::sqrt(n - 1) / (n - 2), "skewness");
}

Result PopulationKurtosis(const FourthMoments& moments) {
  if (moments.count < 2 || moments.squares == 0) return std::nullopt;
  return Finite(moments.fourths / moments.squares / moments.squares * moments.count - 3,
                "kurtosis");
}

Result SampleKurtosis(const FourthMoments& moments) {
  const double n = moments.count;
  const Result excess = n < 4 ? std::nullopt : PopulationKurtosis(moments);
  return excess ? (n - 1) * ((n + 1) * *excess + 6) / ((n - 2) * (n - 3)) : excess;
}

template <int kLost>
Result Covariance(const JointMoments& joint) {
  return joint.count > kLost ? Result(joint.products / (joint.count - kLost)) : std::nullopt;
}

double Correlation(const JointMoments& joint) {
  return joint.products / (std::sqrt(joint.x_squares) * std::sqrt(joint.y_squares));
}

double Slope(const JointMoments& joint) { return joint.products / joint.x_squares; }

Result Intercept(const JointMoments& joint) {
  if (joint.x_squares == 0) return std::nullopt;
  return joint.y_mean - Slope(joint) * joint.x_mean;
}

Result Determination(const JointMoments& joint) {
  if (joint.x_squares == 0) return std::nullopt;
  return joint.y_squares == 0 ? 1 : std::pow(Correlation(joint), 2);
}

template <double JointMoments::* kField>
double JointField(const JointMoments& joint) {
  return joint.*kField;
}

AggregateFunction PairCount() {
  AggregateFunction function =
      OfFloats<JointMoments, JointField<&JointMoments::count>>({"regr_count"});
  function.finish = [](const FinalState& state) { return Cast(state.columns[0], TypeId::kUInt32); };
  function.is_zero_without_rows = true;
  return function;
}

}  // namespace

std::vector<AggregateFunction> MomentFunctions() {
  return {
      OfFloats<SecondMoments, Variance<1>>({"var_samp", "variance"}),
      OfFloats<SecondMoments, Variance<0>>({"var_pop"}),
      OfFloats<SecondMoments, Deviation<1>>({"stddev_samp", "stddev"}),
      OfFloats<SecondMoments, Deviation<0>>({"stddev_pop"}),
      OfFloats<SecondMoments, ErrorOfMean>({"sem"}),
      OfFloats<FourthMoments, Skewness>({"skewness"}),
      OfFloats<FourthMoments, SampleKurtosis>({"kurtosis"}),
      OfFloats<FourthMoments, PopulationKurtosis>({"kurtosis_pop"}),
      OfFloats<JointMoments, Covariance<1>>({"covar_samp"}),
      OfFloats<JointMoments, Covariance<0>>({"covar_pop"}),
      OfFloats<JointMoments, Correlation>({"corr"}),
      OfFloats<JointMoments, Slope>({"regr_slope"}),
      OfFloats<JointMoments, Intercept>({"regr_intercept"}),
      OfFloats<JointMoments, Determination>({"regr_r2"}),
      OfFloats<JointMoments, JointField<&JointMoments::x_mean>>({"regr_avgx"}),
      OfFloats<JointMoments, JointField<&JointMoments::y_mean>>({"regr_avgy"}),
      OfFloats<JointMoments, JointField<&JointMoments::x_squares>>({"regr_sxx"}),
      OfFloats<JointMoments, JointField<&JointMoments::y_squares>>({"regr_syy"}),
      OfFloats<JointMoments, JointField<&JointMoments::products>>({"regr_sxy"}),
      PairCount(),
  };
}

}  // namespace tammar::internal

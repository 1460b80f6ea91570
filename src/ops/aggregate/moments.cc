// Variance, covariance, correlation and product.
#include <cmath>

#include "expr/cast.h"
#include "ops/aggregate/function.h"

namespace tammar::internal {
namespace {

// Moments are kept about the running mean, so that a large common offset costs no precision.
struct Spread {
  static constexpr size_t kArgs = 1;
  static Spread Of(double x) { return {1, x, x - x}; }

  void Add(const Spread& other) {
    if (other.count == 0) return;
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

struct JointSpread {
  static constexpr size_t kArgs = 2;
  static JointSpread Of(double a, double b) {
    return {Spread::Of(a), Spread::Of(b), (a - a) * (b - b)};
  }

  void Add(const JointSpread& other) {
    if (other.x.count == 0) return;
    const double weight = x.count * other.x.count / (x.count + other.x.count);
    products += other.products + weight * (other.x.mean - x.mean) * (other.y.mean - y.mean);
    x.Add(other.x);
    y.Add(other.y);
  }

  Spread x;
  Spread y;
  double products = 0;
};

struct Product {
  static constexpr size_t kArgs = 1;
  static Product Of(double x) { return {1, x}; }

  void Add(const Product& other) {
    count += other.count;
    value *= other.value;
  }

  double count = 0;
  double value = 1;
};

// A state is a struct of doubles, which travel as a column each.
template <class State>
using Fields = std::array<double, sizeof(State) / sizeof(double)>;

template <class State>
State StateAt(std::span<const Column> columns, size_t row) {
  Fields<State> fields;
  for (size_t i = 0; i < fields.size(); ++i) fields[i] = columns[i].At<double>(row);
  return std::bit_cast<State>(fields);
}

template <class State>
class Moments final : public Accumulator {
 public:
  void Resize(size_t groups) override { states_.Resize(groups); }

  void Update(std::span<const Column> args, const Assignment& rows) override {
    // Flat first, so that only the values of these rows are cast.
    std::array<VectorPtr, State::kArgs> values;
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] = Cast(Column(args[i].Flat()), TypeId::kFloat64).Flat();
    }
    const auto* x = values.front()->template values<double>();
    const auto* y = values.back()->template values<double>();
    for (size_t row = 0; row < rows.ids.size(); ++row) {
      if constexpr (State::kArgs == 1) {
        states_[rows.ids[row]].Add(State::Of(x[row]));
      } else {
        states_[rows.ids[row]].Add(State::Of(x[row], y[row]));
      }
    }
  }

  void Merge(std::span<const Column> state, const Assignment& rows) override {
    for (size_t row = 0; row < rows.ids.size(); ++row) {
      states_[rows.ids[row]].Add(StateAt<State>(state, row));
    }
  }

  void Export(size_t first, size_t count, std::vector<Column>& out) override {
    for (size_t field = 0; field < Fields<State>().size(); ++field) {
      out.push_back(GenerateColumn<double>(TypeId::kFloat64, count, [&](size_t i) {
        return std::bit_cast<Fields<State>>(states_[first + i])[field];
      }));
    }
  }

  size_t bytes() const override { return states_.bytes(); }

 private:
  StateArray<State> states_;
};

template <class State>
constexpr AccumulatorKind kMoments{
    [](std::span<const Type>) -> AccumulatorPtr { return std::make_unique<Moments<State>>(); }};

using Result = std::optional<double>;

// A sample loses one degree of freedom, and a population none.
template <int kLost>
Result Variance(const Spread& spread) {
  return spread.count > kLost ? Result(spread.squares / (spread.count - kLost)) : std::nullopt;
}

template <int kLost>
Result Deviation(const Spread& spread) {
  const Result variance = Variance<kLost>(spread);
  return variance ? std::sqrt(*variance) : variance;
}

template <int kLost>
Result Covariance(const JointSpread& joint) {
  return joint.x.count > kLost ? Result(joint.products / (joint.x.count - kLost)) : std::nullopt;
}

Result Correlation(const JointSpread& joint) {
  if (joint.x.count == 0) return std::nullopt;
  return joint.products / (std::sqrt(joint.x.squares) * std::sqrt(joint.y.squares));
}

Result ProductOf(const Product& product) {
  return product.count > 0 ? Result(product.value) : std::nullopt;
}

template <class State, Result (*kResultOf)(const State&)>
AggregateFunction Of(std::vector<std::string_view> names) {
  const auto finish = [](const FinalState& state) {
    return GenerateColumn<double>(TypeId::kFloat64, state.groups, [&](size_t group) {
      return kResultOf(StateAt<State>(state.columns, group));
    });
  };
  constexpr size_t kArgs = State::kArgs;
  return {std::move(names), {&kMoments<State>}, finish, IsNumeric, kArgs, kArgs, kArgs};
}

}  // namespace

std::vector<AggregateFunction> MomentFunctions() {
  return {
      Of<Spread, Variance<1>>({"var_samp", "variance"}),
      Of<Spread, Variance<0>>({"var_pop"}),
      Of<Spread, Deviation<1>>({"stddev_samp", "stddev"}),
      Of<Spread, Deviation<0>>({"stddev_pop"}),
      Of<JointSpread, Covariance<1>>({"covar_samp"}),
      Of<JointSpread, Covariance<0>>({"covar_pop"}),
      Of<JointSpread, Correlation>({"corr"}),
      Of<Product, ProductOf>({"product"}),
  };
}

}  // namespace tammar::internal

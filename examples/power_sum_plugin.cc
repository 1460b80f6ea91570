// A C++ aggregate that workers and Python find by name:
//   sum_of_cubes = tammar.PluginAggregate("libpower_sum_plugin.so", "power_sum", "3")

#include <arrow/array/array_primitive.h>
#include <arrow/scalar.h>

#include <cmath>

#include "tammar/plugin.h"

namespace {

/// Adds up the values, each raised to the given power.
class PowerSum : public tammar::UserAggregate {
 public:
  explicit PowerSum(const std::string& power) : power_(std::stod(power)) {}

  std::vector<tammar::ArrowType> argument_types() const override { return {arrow::float64()}; }
  tammar::ArrowType state_type() const override { return arrow::float64(); }

  tammar::ArrowScalar Update(const std::vector<tammar::ArrowValues>& arguments) const override {
    return Sum(*arguments[0], power_);
  }
  tammar::ArrowScalar Merge(const tammar::ArrowValues& states) const override {
    return Sum(*states, 1);
  }

 private:
  static tammar::ArrowScalar Sum(const arrow::Array& array, double power) {
    const auto& values = static_cast<const arrow::DoubleArray&>(array);
    double sum = 0;
    for (int64_t i = 0; i < values.length(); ++i) sum += std::pow(values.Value(i), power);
    return std::make_shared<arrow::DoubleScalar>(sum);
  }

  double power_;
};

}  // namespace

TAMMAR_REGISTER_AGGREGATE(power_sum, PowerSum)

// A C++ filter with a row path and a columnar one, which workers and Python find by name:
//   tammar.PluginExecutor("libthreshold_plugin.so", "threshold", "1000")

#include <arrow/array/array_primitive.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/compute/api_vector.h>
#include <arrow/datum.h>
#include <arrow/scalar.h>
#include <arrow/table.h>

#include "tammar/plugin.h"

namespace {

/// Keeps the rows whose `amount` is at least the given number.
class Threshold : public tammar::RowExecutor {
 public:
  explicit Threshold(const std::string& least) : least_(std::stod(least)) {}

  void ProcessRow(const tammar::Row& row, int /*stream*/, int /*channel*/,
                  std::vector<tammar::Row>& out) override {
    const auto amount = row["amount"]->CastTo(arrow::float64());
    if (!amount.ok()) throw tammar::Error(tammar::Fault::kData, amount.status().message());
    const auto& number = static_cast<const arrow::DoubleScalar&>(**amount);
    if (number.is_valid && number.value >= least_) out.push_back(row);
  }

  tammar::ColumnarAnswer ProcessColumnarBatch(const tammar::ArrowTable& batch, int /*stream*/,
                                              int /*channel*/) override {
    const auto amounts = batch->GetColumnByName("amount");
    if (!amounts || amounts->type()->id() != arrow::Type::DOUBLE) return tammar::Unsupported{};
    arrow::BooleanBuilder keeps;
    if (!keeps.Reserve(amounts->length()).ok()) throw std::bad_alloc();
    for (const auto& chunk : amounts->chunks()) {
      for (const std::optional<double> amount : static_cast<const arrow::DoubleArray&>(*chunk)) {
        keeps.UnsafeAppend(amount >= least_);
      }
    }
    return tammar::Emit{arrow::compute::Filter(batch, keeps.Finish().ValueOrDie())->table()};
  }

 private:
  double least_;
};

}  // namespace

TAMMAR_REGISTER_ROW_EXECUTOR(threshold, Threshold)

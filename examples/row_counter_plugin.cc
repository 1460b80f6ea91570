// A C++ executor that workers and Python find by name:
//   tammar.PluginExecutor("librow_counter_plugin.so", "row_counter", "rows")

#include <arrow/array/util.h>
#include <arrow/scalar.h>
#include <arrow/table.h>

#include "tammar/plugin.h"

namespace {

/// Emits its channel's number of rows, in a column of the given name.
class RowCounter : public tammar::Executor {
 public:
  explicit RowCounter(std::string column) : column_(std::move(column)) {}

  tammar::Output Execute(const std::vector<tammar::ArrowTable>& batches, int /*stream*/,
                         int /*channel*/) override {
    for (const tammar::ArrowTable& batch : batches) rows_ += batch->num_rows();
    return {};
  }

  tammar::Output Done(int /*channel*/) override {
    const auto count = arrow::MakeArrayFromScalar(arrow::Int64Scalar(rows_), 1).ValueOrDie();
    return arrow::Table::Make(arrow::schema({{column_, arrow::int64()}}), {count});
  }

  std::optional<std::string> Checkpoint() override { return std::to_string(rows_); }
  void Restore(const std::string& checkpoint) override { rows_ = std::stoll(checkpoint); }

 private:
  std::string column_;
  int64_t rows_ = 0;
};

}  // namespace

TAMMAR_REGISTER_EXECUTOR(row_counter, RowCounter)

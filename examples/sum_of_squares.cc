// Adds up the squares of 0 to 999 twice: with a task graph of a reader and an executor of our own,
// and with a DataStream.

#include <arrow/array/builder_primitive.h>
#include <arrow/scalar.h>
#include <arrow/table.h>

#include <iostream>
#include <numeric>

#include "tammar/tammar.h"

namespace {

constexpr int64_t kLimit = 1000;
constexpr int64_t kBatchRows = 100;

/// The numbers from `first` on, in the column "n".
tammar::ArrowTable Numbers(int64_t first, int64_t count) {
  std::vector<int64_t> values(count);
  std::iota(values.begin(), values.end(), first);
  arrow::Int64Builder builder;
  if (arrow::Status status = builder.AppendValues(values); !status.ok()) status.Abort();
  return arrow::Table::Make(arrow::schema({arrow::field("n", arrow::int64())}),
                            {builder.Finish().ValueOrDie()});
}

/// A work item is the first number of a batch.
class NumberReader : public tammar::Reader {
 public:
  WorkItems GetOwnState(int channels) override {
    WorkItems items;
    for (int batch = 0; batch * kBatchRows < kLimit; ++batch) {
      items[batch % channels].push_back(batch * kBatchRows);
    }
    return items;
  }

  tammar::Output Execute(int /*channel*/, int64_t first) override {
    return Numbers(first, kBatchRows);
  }
};

class SquareAdder : public tammar::Executor {
 public:
  tammar::Output Execute(const std::vector<tammar::ArrowTable>& batches, int /*stream*/,
                         int /*channel*/) override {
    for (const tammar::ArrowTable& batch : batches) {
      for (const auto& chunk : batch->column(0)->chunks()) {
        for (auto n : static_cast<const arrow::Int64Array&>(*chunk)) total_ += *n * *n;
      }
    }
    return {};
  }

  tammar::Output Done(int /*channel*/) override { return Numbers(total_, 1); }

 private:
  int64_t total_ = 0;
};

tammar::ArrowTable WithTaskGraph(const tammar::Context& context) {
  tammar::TaskGraph graph(context);
  tammar::NodeId numbers = graph.NewInputReaderNode(NumberReader());
  tammar::Dataset total = graph.NewBlockingNode({{0, {numbers, {}}}}, SquareAdder(), /*stage=*/0,
                                                tammar::SingleChannelStrategy());
  graph.Run();
  return total.ToArrow();
}

tammar::ArrowTable WithDataStream(const tammar::Context& context) {
  tammar::DataStream numbers = context.FromArrow(Numbers(0, kLimit));
  return numbers.Agg({tammar::Aggregate("sum", {numbers["n"] * numbers["n"]})}).Collect();
}

std::string OnlyValue(const tammar::ArrowTable& table) {
  return table->column(0)->GetScalar(0).ValueOrDie()->ToString();
}

}  // namespace

int main() {
  try {
    tammar::Context context;
    std::cout << "TaskGraph: " << OnlyValue(WithTaskGraph(context)) << "\n";
    std::cout << "DataStream: " << OnlyValue(WithDataStream(context)) << "\n";
  } catch (const tammar::Error& error) {
    std::cerr << error.what() << "\n";
    return 1;
  }
}

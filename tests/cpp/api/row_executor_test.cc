// RowExecutors, as a program without Python writes them.
#include <arrow/array/array_base.h>
#include <arrow/compare.h>
#include <arrow/json/from_string.h>
#include <arrow/scalar.h>
#include <arrow/table.h>
#include <gtest/gtest.h>

#include "tammar/tammar.h"

namespace tammar {
namespace {

struct RowsBy : RowExecutor {
  using Step = std::function<void(const Row&, std::vector<Row>&)>;

  explicit RowsBy(Step given) : step(std::move(given)) {}
  void ProcessRow(const Row& row, int /*stream*/, int /*channel*/, std::vector<Row>& out) override {
    step(row, out);
  }

  Step step;
};

void KeepRow(const Row& row, std::vector<Row>& out) { out.push_back(row); }

ArrowTable ColumnFromJson(const ArrowType& type, const std::string& json) {
  return arrow::Table::Make(arrow::schema({{"v", type}}),
                            {arrow::json::ArrayFromJSONString(type, json).ValueOrDie()});
}

ArrowTable RunRows(const Context& context, const ArrowTable& table, const AnyExecutor& executor,
                   const TargetInfo& target = {}) {
  TaskGraph graph(context);
  const NodeId source = graph.NewInputReaderNode(InputArrowDataset(table));
  const Dataset result = graph.NewBlockingNode({{0, {source, target}}}, executor);
  graph.Run();
  return result.ToArrow();
}

TEST(RowExecutors, RowsLoseNothing) {
  const ArrowType nanos = arrow::timestamp(arrow::TimeUnit::NANO, "UTC");
  const std::vector<std::pair<ArrowType, std::string>> columns = {
      {nanos, "[-1, null, 9223372036854775807]"},
      {arrow::float32(), "[NaN, null, -0.0]"},
      {arrow::month_day_nano_interval(), "[[1, -2, 3], null]"},
      {arrow::decimal128(38, 2), R"(["-999999999999999999999999999999999999.99"])"},
      {arrow::null(), "[null]"},
      {arrow::utf8(), "[null]"},
      {arrow::fixed_size_list(arrow::uint64(), 2), "[null, [18446744073709551615, null]]"},
      {arrow::map(arrow::utf8(), arrow::list(nanos)), R"([[["a", [1, null]], ["a", null]], null])"},
      {arrow::list(arrow::struct_({{"a", arrow::binary()}})), R"([[null, [null], [""]], []])"}};
  const auto exactly = arrow::EqualOptions().nans_equal(true).signed_zeros_equal(false);
  for (const auto& [type, json] : columns) {
    const ArrowTable table = ColumnFromJson(type, json);
    const ArrowTable result = RunRows(Context(), table, RowsBy(KeepRow));
    EXPECT_TRUE(result->column(0)->Equals(table->column(0), exactly)) << result->ToString();
  }
}

TEST(RowExecutors, TakeTheRowPathOnlyIfTheyMust) {
  struct Counter : RowExecutor {
    void ProcessRow(const Row& /*row*/, int /*stream*/, int /*channel*/,
                    std::vector<Row>& /*out*/) override {
      ++rows;
    }
    ColumnarAnswer ProcessColumnarBatch(const ArrowTable& batch, int /*stream*/,
                                        int /*channel*/) override {
      rows += batch->num_rows();
      return Consumed{};
    }
    void Done(int /*channel*/, std::vector<Row>& out) override {
      out.emplace_back().Set("v", arrow::MakeScalar(rows));
    }
    int64_t rows = 0;
  };
  Context context;
  const ArrowTable three = ColumnFromJson(arrow::int8(), "[1, 2, 3]");
  for (const bool columnar : {true, false}) {
    context.SetConfig("columnar", columnar);
    EXPECT_TRUE(RunRows(context, three, Counter(), {.projection = Names()})
                    ->Equals(*ColumnFromJson(arrow::int64(), "[3]")));
    const RunStats stats = context.last_run().value_or(RunStats());
    EXPECT_EQ(stats.columnar_batches, columnar ? 1 : 0);
    EXPECT_EQ(stats.row_batches, columnar ? 0 : 1);
  }
  EXPECT_EQ(RunRows(context, three, RowsBy(KeepRow), {.projection = Names()})->num_rows(), 3);
}

TEST(RowExecutors, RefuseRowsThatDiffer) {
  const ArrowTable table = ColumnFromJson(arrow::int8(), "[1]");
  for (const char* name : {"v", "w"}) {
    const RowsBy changes([name](const Row& row, std::vector<Row>& out) {
      out = {row, Row(row).Set(name, arrow::MakeScalar("text"))};
    });
    EXPECT_THROW(RunRows(Context(), table, changes), Error);
  }
}

}  // namespace
}  // namespace tammar

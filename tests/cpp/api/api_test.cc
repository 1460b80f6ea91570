// The public C++ API, as a program without Python uses it.
#include <arrow/table.h>
#include <gtest/gtest.h>

#include "core/arrow_bridge.h"
#include "support/data.h"
#include "tammar/tammar.h"

namespace tammar {
namespace {

using internal::ErrorOf;
using internal::Strings;
using internal::TypeId;

ArrowTable TableOf(const std::vector<internal::ColumnText>& columns) {
  return internal::ExportTable(internal::BatchFrom(columns));
}

ArrowTable Number(int64_t n) {
  return TableOf({{"n", TypeId::kInt64, internal::Cat('[', n, ']')}});
}

Strings Rows(const ArrowTable& table) {
  return internal::RowsOf(internal::ImportTable(*table, 64));
}

Strings SortedRows(const ArrowTable& table) {
  return internal::SortedRowsOf(internal::ImportTable(*table, 64));
}

class Numbers : public Reader {
 public:
  WorkItems GetOwnState(int channels) override {
    WorkItems items;
    for (int n = 0; n < 80; ++n) items[n % channels].push_back(n);
    return items;
  }
  Output Execute(int /*channel*/, int64_t item) override { return Number(item); }
};

class Add : public Executor {
 public:
  Output Execute(const std::vector<ArrowTable>& batches, int /*stream*/, int /*channel*/) override {
    for (const ArrowTable& batch : batches) {
      for (const std::string& row : Rows(batch)) total_ += std::stoll(row);
    }
    return {};
  }
  Output Done(int /*channel*/) override { return Number(total_); }

 private:
  int64_t total_ = 0;
};

Output Endless(const ArrowTable& table) {
  return Output([table] { return table; });
}

class ApiTest : public testing::Test {
 protected:
  Context context_;
  DataStream sales_ = context_.FromArrow(TableOf(
      {{"item", TypeId::kInt32, "[1, 2, 1, null]"}, {"quantity", TypeId::kInt64, "[3, 1, 4, 5]"}}));
  DataStream items_ =
      context_.FromArrow(TableOf({{"item", TypeId::kInt64, "[1, 2, 3]"},
                                  {"name", TypeId::kString, R"(["tea", "jam", "x"])"}}));
};

TEST_F(ApiTest, EachChannelAddsUpItsOwnShare) {
  TaskGraph graph(context_);
  const NodeId numbers = graph.NewInputReaderNode(Numbers());
  const Dataset all = graph.NewBlockingNode({{0, {numbers}}}, Add());
  const Dataset halves = graph.NewBlockingNode({{0, {numbers, {HashPartitioner({"n"})}}}}, Add(), 0,
                                               CustomChannelsStrategy(2));
  graph.Run();
  EXPECT_EQ(Rows(all.ToArrow()), Strings{"3160"});
  EXPECT_EQ(SortedRows(halves.ToArrow()), (Strings{"1560", "1600"}));
}

TEST_F(ApiTest, BuiltInExecutorsJoinAndAggregate) {
  TaskGraph graph(context_);
  const NodeId probe = graph.NewInputReaderNode(Numbers());
  const NodeId build = graph.NewInputDatasetNode(items_.Compute(), /*stage=*/-1);
  const NodeId joined =
      graph.NewNonBlockingNode({{0, {probe, {.predicate = Col("n") != 3}}}, {1, {build}}},
                               BuildProbeJoinExecutor({{"n"}, {"item"}}));
  const Dataset result = graph.NewBlockingNode(
      {{0, {joined}}}, SQLAggExecutor({"name"}, {"name"}, {Summary("n", "max")}));
  graph.Run();
  EXPECT_EQ(Rows(result.ToArrow()), (Strings{"jam|2", "tea|1"}));
}

TEST_F(ApiTest, StreamsJoinGroupAndSort) {
  const Expression label = When(Col("name").IsNull()).Then("?").Otherwise(Col("name"));
  const ArrowTable result = sales_.Filter(sales_["quantity"] > 1 || Col("item").IsIn({7, 8}))
                                .Join(items_, {.left = {"item"}, .how = JoinType::kLeft})
                                .WithColumns({label.str().ToUppercase().Alias("label")})
                                .GroupBy({"label"})
                                .Agg({Aggregate("sum", {Col("quantity") * 2}).Alias("twice")})
                                .Sort({{"twice", /*is_descending=*/true}})
                                .Collect();
  EXPECT_EQ(result->ColumnNames(), (Names{"label", "twice"}));
  EXPECT_EQ(Rows(result), (Strings{"TEA|14", "?|10"}));
}

TEST_F(ApiTest, UserCodeRunsInsideAStream) {
  const auto twice = [](const ArrowTable& table) {
    return arrow::ConcatenateTables({table, table}).ValueOrDie();
  };
  const DataStream doubled = sales_.Transform(twice, {"quantity"}, {"quantity"});
  EXPECT_EQ(Rows(doubled.StatefulTransform(Add(), {"n"}).Collect()), Strings{"26"});
}

TEST_F(ApiTest, BatchesComeBeforeTheQueryEnds) {
  BatchStream batches = sales_.Transform(Endless, {"quantity"}).ToBatches();
  EXPECT_EQ(Rows(batches.Next()).front(), "3");
  batches.Close();
  EXPECT_EQ(batches.Next(), nullptr);
}

TEST_F(ApiTest, UsersExceptionsPassThrough) {
  const auto fail = [](const ArrowTable&) -> ArrowTable { throw std::domain_error("mine"); };
  EXPECT_THROW(sales_.Transform(fail, {"n"}).Collect(), std::domain_error);

  context_.SetRunObserver([](const Progress&) { throw std::range_error("stop"); });
  EXPECT_THROW(sales_.Transform(Endless, {"item"}).CountDistinct("item").Collect(),
               std::range_error);

  context_.SetRunObserver({});
  EXPECT_EQ(Rows(sales_.CountDistinct("item").Collect()), Strings{"2"});
}

TEST_F(ApiTest, MistakesFailAtTheCall) {
  EXPECT_NE(ErrorOf([&] { sales_.Select({"quantty"}); }).find("'quantity'"), std::string::npos);
  EXPECT_THROW(context_.FromArrow(nullptr), Error);
  EXPECT_THROW(Lit(nullptr), Error);
  EXPECT_THROW(context_.SetConfig("threads", "many"), Error);
  try {
    context_.ReadParquet({"absent.parquet"});
    FAIL();
  } catch (const Error& error) {
    EXPECT_EQ(error.fault(), Fault::kIo);
  }
}

}  // namespace
}  // namespace tammar

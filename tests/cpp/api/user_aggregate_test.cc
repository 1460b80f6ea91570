// Users' aggregates and the modes of aggregation, through the public API.
#include <arrow/array/array_binary.h>
#include <arrow/scalar.h>
#include <arrow/table.h>
#include <gtest/gtest.h>

#include "core/arrow_bridge.h"
#include "support/data.h"
#include "tammar/tammar.h"

namespace tammar {
namespace {

// The length of the longest text. Its types are ones that the engine does not hold as they are.
class Longest : public UserAggregate {
 public:
  std::vector<ArrowType> argument_types() const override { return {arrow::large_utf8()}; }
  ArrowType state_type() const override { return arrow::large_utf8(); }
  ArrowType result_type() const override { return arrow::int64(); }

  ArrowScalar Update(const std::vector<ArrowValues>& arguments) const override {
    return Merge(arguments[0]);
  }
  ArrowScalar Merge(const ArrowValues& states) const override {
    const auto& texts = dynamic_cast<const arrow::LargeStringArray&>(*states);
    int64_t best = 0;
    for (int64_t i = 1; i < texts.length(); ++i) {
      if (texts.value_length(i) > texts.value_length(best)) best = i;
    }
    return texts.GetScalar(best).ValueOrDie();
  }
  ArrowScalar Finalize(const ArrowScalar& state) const override {
    return arrow::MakeScalar(dynamic_cast<const arrow::LargeStringScalar&>(*state).value->size());
  }
};

class Mistyped : public Longest {
 public:
  ArrowType result_type() const override { return arrow::float64(); }
};

class UserAggregateTest : public testing::Test {
 protected:
  static internal::Strings Sorted(const ArrowTable& table) {
    return internal::SortedRowsOf(internal::ImportTable(*table, 64));
  }
  static ArrowTable Lengths(const char* keys, const char* lengths) {
    return internal::ExportTable(internal::BatchFrom(
        {{"k", internal::TypeId::kInt64, keys}, {"n", internal::TypeId::kInt64, lengths}}));
  }

  Context context_;
  DataStream numbers_ = context_.FromArrow(Lengths("[1, 2, 1, 3, 2]", "[7, 10, 1234, null, 5]"));
  Expression longest_ = AnyAggregate(Longest(), "longest")({Col("n")});
  internal::Strings expected_ = Sorted(Lengths("[1, 2, 3]", "[4, 2, null]"));
};

TEST_F(UserAggregateTest, RunsInAStream) {
  EXPECT_EQ(Sorted(numbers_.GroupBy({"k"}).Agg({longest_}).Collect()), expected_);
}

TEST_F(UserAggregateTest, RunsInPartialAndFinalModes) {
  TaskGraph graph(context_);
  const auto executor = [&](AggregationMode mode) {
    return SQLAggExecutor({"k"}, {}, {longest_}, mode);
  };
  const auto rows = graph.NewInputDatasetNode(numbers_.Compute());
  const auto one = graph.NewNonBlockingNode({{0, {rows}}}, executor(AggregationMode::kPartial));
  const auto other = graph.NewNonBlockingNode({{0, {rows}}}, executor(AggregationMode::kPartial));
  const auto both = graph.NewNonBlockingNode({{0, {one}}, {1, {other}}},
                                             executor(AggregationMode::kPartialReduce));
  const Dataset result = graph.NewBlockingNode({{0, {both}}}, executor(AggregationMode::kFinal), 0,
                                               SingleChannelStrategy());
  graph.Run();
  EXPECT_EQ(Sorted(result.ToArrow()), expected_);
}

TEST_F(UserAggregateTest, AValueOfAnotherTypeIsAnError) {
  const DataStream wrong = numbers_.Agg({AnyAggregate(Mistyped(), "odd")({Col("n")})});
  EXPECT_NE(internal::ErrorOf([&] { wrong.Collect(); }).find("aggregate 'odd' gave a bad value"),
            std::string::npos);
}

}  // namespace
}  // namespace tammar

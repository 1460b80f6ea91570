// However rows are split, encoded, hashed or spilled, an aggregation gives what one pass gives.
#include <gtest/gtest.h>

#include "aggregate/aggregation.h"
#include "support/mixed_rows.h"

namespace tammar::internal {
namespace {

const Strings kColumns = {"flag", "small", "big",  "real", "money", "wide",
                          "text", "day",   "span", "list", "pair"};

// The calls whose results are exact. The tests against DuckDB cover those that round.
std::vector<AggregateCall> ExactCalls() {
  std::vector<AggregateCall> calls = {Of("count"), Of("bool_and", {"flag"}),
                                      Of("bool_or", {"flag"})};
  for (const char* column : {"small", "big", "money", "wide", "span"}) {
    for (const char* function : {"sum", "avg", "median"}) calls.push_back(Of(function, {column}));
  }
  const ExprPtr three = Literal(Value::Integer(TypeId::kInt32, 3));
  for (const char* column : {"small", "big"}) {
    for (const char* function : {"bit_and", "bit_or", "bit_xor", "mad"}) {
      calls.push_back(Of(function, {column}));
    }
    calls.emplace_back(Of("histogram", {column})).args.push_back(Call("list_value", {three}));
  }
  calls.push_back(Of("decimal_average", {"wide"}));
  for (const std::string& column : kColumns) {
    for (const char* function :
         {"count", "min", "max", "mode", "approx_count_distinct", "histogram"}) {
      calls.push_back(Of(function, {column}));
    }
    calls.push_back(Of("arg_max", {column, "id"}));
    calls.push_back(Of("arg_min_nulls_last", {column, "id"}));
    calls.emplace_back(Of("arg_max", {column, "id"})).args.push_back(three);
    calls.emplace_back(Of("approx_top_k", {column})).args.push_back(three);
    calls.emplace_back(Of("count", {column})).distinct = true;
    calls.emplace_back(Of("first", {column})).order = {{ColumnRef("id"), true}};
    calls.emplace_back(Of("list", {"id"})).order = {{ColumnRef(column)}, {ColumnRef("id")}};
    calls.emplace_back(Of("max", {column})).filter = ColumnRef("flag");
  }
  calls.emplace_back(Of("string_agg", {"text"})).order = {{ColumnRef("text")}};
  calls.back().distinct = true;
  calls.back().filter = ColumnRef("flag");
  return calls;
}

class Modes : public testing::TestWithParam<Strings> {
 protected:
  const Batch rows_ = MixedRows(240, 24);
  const Aggregation aggregation_{GetParam(), ExactCalls()};
  TestChannel plain_;
  const Strings expected_ = aggregation_.Single(plain_, {rows_});
};

TEST_P(Modes, ThreeModesAgree) {
  EXPECT_EQ(aggregation_.InThreeModes(plain_, Split(rows_, 37)), expected_);
}

TEST_P(Modes, OneRowBatchesAgree) {
  TestChannel channel({.batch_rows = 1});
  EXPECT_EQ(aggregation_.Single(channel, Split(rows_, 1)), expected_);
}

TEST_P(Modes, DictionariesAgree) {
  std::vector<Batch> input;
  for (const Batch& group : Split(rows_, 100)) {
    for (const Batch& batch : Split(AsDictionaries(group), 30)) input.push_back(batch);
  }
  EXPECT_EQ(aggregation_.Single(plain_, input), expected_);
}

TEST_P(Modes, CollidingHashesAgree) {
  TestChannel channel({.collide_hashes = true});
  EXPECT_EQ(aggregation_.InThreeModes(channel, Split(rows_, 100)), expected_);
}

TEST_P(Modes, SpillingAgrees) {
  TestChannel channel({}, 100'000);
  EXPECT_EQ(aggregation_.InThreeModes(channel, Split(rows_, 60)), expected_);
  EXPECT_GT(channel.run().bytes_spilled, 0);
}

INSTANTIATE_TEST_SUITE_P(Keys, Modes,
                         testing::Values(Strings{}, Strings{"small"}, Strings{"big"},
                                         Strings{"real"}, Strings{"text", "flag"}, Strings{"span"},
                                         Strings{"list"}, Strings{"pair", "flag"}));

}  // namespace
}  // namespace tammar::internal

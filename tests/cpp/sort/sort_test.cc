// The radix sort, its spilled runs and top-k, checked against std::stable_sort.
#include "ops/sort/sort.h"

#include <gtest/gtest.h>

#include "core/comparable.h"
#include "ops/common/column_access.h"
#include "ops/sort/sort_rows.h"
#include "support/drive.h"
#include "support/mixed_rows.h"

namespace tammar::internal {
namespace {

class Sorting : public testing::TestWithParam<std::tuple<const char*, bool>> {
 protected:
  Strings Expected(size_t limit = SIZE_MAX) const {
    std::vector<Column> columns;
    for (const SortKey& key : keys_) {
      columns.push_back(ComparableForm(rows_.columns[rows_.schema->IndexOf(key.expr->name)]));
    }
    const std::vector<SortOrder> orders = OrdersOf(keys_);
    const auto order = Indices::Sequence(0, rows_.rows);
    std::stable_sort(order->begin(), order->end(), [&](uint32_t a, uint32_t b) {
      return CompareRows(columns, a, columns, b, orders) < 0;
    });
    order->Truncate(std::min(limit, rows_.rows));
    return RowsOf({rows_.Select(order)});
  }

  const bool is_reversed_ = std::get<1>(GetParam());
  const std::vector<SortKey> keys_ = {
      {ColumnRef(std::get<0>(GetParam())), is_reversed_, is_reversed_},
      {ColumnRef("flag"), !is_reversed_, is_reversed_}};
  const Batch rows_ = MixedRows(700, 90);
};

TEST_P(Sorting, InMemory) {
  TestChannel channel;
  EXPECT_EQ(RowsOf(channel.Drive(SortSpec({keys_}), Split(AsDictionaries(rows_), 300))),
            Expected());
}

TEST_P(Sorting, FromMoreRunsThanOnePassMerges) {
  TestChannel channel({.batch_rows = 4}, 100);
  EXPECT_EQ(RowsOf(channel.Drive(SortSpec({keys_}), Split(rows_, 9))), Expected());
  EXPECT_GT(channel.run().bytes_spilled, 0);
}

TEST_P(Sorting, TopRows) {
  for (const size_t limit : {0, 1, 30, 5000}) {
    TestChannel channel({}, 40'000);
    EXPECT_EQ(RowsOf(channel.Drive(SortSpec({keys_, limit}), Split(rows_, 50))), Expected(limit));
  }
}

TEST_P(Sorting, TiesGoByALastKeyThatSeldomChanges) {
  const std::array<int64_t, 5> stretches = {7, -2, 7, 40, 3};
  const std::vector<Column> columns = {
      ComparableForm(rows_.columns[rows_.schema->IndexOf(keys_[0].expr->name)]),
      GenerateColumn<int64_t>(TypeId::kInt64, rows_.rows, [&](size_t row) {
        return stretches[row * stretches.size() / rows_.rows];
      })};
  const std::vector<SortOrder> orders = OrdersOf(keys_);
  const auto expected = Indices::Sequence(0, rows_.rows);
  std::stable_sort(expected->begin(), expected->end(), [&](uint32_t a, uint32_t b) {
    return CompareRows(columns, a, columns, b, orders) < 0;
  });
  TestChannel channel;
  EXPECT_TRUE(std::ranges::equal(*SortRows(columns, orders, rows_.rows, channel.run()), *expected));
}

INSTANTIATE_TEST_SUITE_P(Keys, Sorting,
                         testing::Combine(testing::Values("flag", "small", "big", "real", "wide",
                                                          "text", "span", "list", "pair"),
                                          testing::Bool()));

Strings Sorted(const Type& type, const std::string& values) {
  TestChannel channel({.batch_rows = 1});
  const auto input = Split(BatchFrom({{"v", type, values}}), 1);
  return RowsOf(channel.Drive(SortSpec({{{ColumnRef("v")}}}), input));
}

TEST(Sort, NanIsHighestAndZerosTie) {
  EXPECT_EQ(Sorted(TypeId::kFloat64, "[null, NaN, 0.0, Inf, -0.0, -Inf, -1.5]"),
            (Strings{"-inf", "-1.5", "0", "-0", "inf", "nan", "null"}));
}

TEST(Sort, TextGoesByUnsignedBytes) {
  EXPECT_EQ(Sorted(TypeId::kString, R"(["é", "abcdefgh", "abcdefg", "", "z", "abcdefg\u0000"])"),
            (Strings{"", "abcdefg", std::string("abcdefg\0", 8), "abcdefgh", "z", "é"}));
}

TEST(Sort, NoRowsKeepTheirSchema) {
  TestChannel channel;
  const Batch none = MixedRows(0, 1);
  const auto output = channel.Drive(SortSpec({{{ColumnRef("list")}}}), {none});
  ASSERT_EQ(output.size(), 1);
  EXPECT_TRUE(*output[0].schema == *none.schema);
}

}  // namespace
}  // namespace tammar::internal

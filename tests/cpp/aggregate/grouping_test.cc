// Each way of finding a key's group, checked against a std::map.
#include <gtest/gtest.h>

#include <functional>
#include <map>

#include "aggregate/aggregation.h"
#include "core/hash.h"
#include "ops/common/column_access.h"
#include "support/mixed_rows.h"

namespace tammar::internal {
namespace {

using KeyOf = std::function<int64_t(int64_t row)>;

// Returns a number in [0, range) that looks random.
int64_t Scattered(int64_t row, int64_t range) {
  return static_cast<int64_t>(static_cast<uint64_t>(HashValue(row)) % range);
}

// Sums the row numbers by `key_of`, through a Partial and a Final, and checks every group.
void ExpectTotals(const KeyOf& key_of, size_t memory_limit = SIZE_MAX) {
  constexpr int64_t kRows = 400'000;
  std::map<int64_t, int64_t> expected;
  for (int64_t row = 0; row < kRows; ++row) expected[key_of(row)] += row;
  const Batch input{MakeSchema({{"key", TypeId::kInt64}, {"row", TypeId::kInt64}}),
                    {GenerateColumn<int64_t>(TypeId::kInt64, kRows, key_of),
                     GenerateColumn<int64_t>(TypeId::kInt64, kRows, std::identity())},
                    kRows};
  const Aggregation totals{{"key"}, {Of("sum", {"row"})}};
  TestChannel channel({}, memory_limit);
  const auto state = channel.Drive(totals.Spec(kPartial), Split(input, 4096));
  size_t groups = 0;
  for (const Batch& batch : channel.Drive(totals.Spec(kFinal), state)) {
    groups += batch.rows;
    for (size_t i = 0; i < batch.rows; ++i) {
      ASSERT_TRUE(batch.columns[1].At<Int128>(i) == expected.at(batch.columns[0].At<int64_t>(i)));
    }
  }
  EXPECT_EQ(groups, expected.size());
  EXPECT_EQ(channel.run().bytes_spilled > 0, memory_limit != SIZE_MAX);
}

TEST(Grouping, FewKeys) {
  ExpectTotals([](int64_t row) { return Scattered(row, 7) - 3; });
}
TEST(Grouping, AscendingRuns) {
  ExpectTotals([](int64_t row) { return row / 4 * 5; });
}
TEST(Grouping, AscendingSegmentsThatMeetAndNest) {
  ExpectTotals([](int64_t row) {
    const int64_t segment = row / 1001;
    return (segment * 163 % 400 * 1001 + row % 1001) / 3 * 1'000'003;
  });
}
TEST(Grouping, AscendingSegmentsThatInterleave) {
  ExpectTotals([](int64_t row) { return row % 100'000 * 3 + row / 100'000; });
}
TEST(Grouping, AscendingUniqueKeys) {
  ExpectTotals([](int64_t row) { return INT64_MAX - 399'999 + row; });
}
TEST(Grouping, DescendingUniqueKeys) {
  ExpectTotals([](int64_t row) { return -row; });
}
TEST(Grouping, RunsThatComeBack) {
  ExpectTotals([](int64_t row) { return row % 150'000 / 3; });
}
TEST(Grouping, SparseRuns) {
  ExpectTotals([](int64_t row) { return Scattered(row / 5, 1000) << 40; });
}
TEST(Grouping, KeysThatFillTheirRangeLate) {
  ExpectTotals([](int64_t row) { return Scattered(row, 2'000'000); });
}
TEST(Grouping, DenseKeysWithLateOutliers) {
  ExpectTotals([](int64_t row) {
    if (row < 300'000 || row % 100 > 1) return row / 2;
    return row % 2 == 0 ? INT64_MIN : INT64_MAX;
  });
}
TEST(Grouping, SpillsMoreThanOneLevel) {
  ExpectTotals([](int64_t row) { return Scattered(row, 300'000) * 1001; }, 100'000);
}

TEST(Distinct, KeepsTheFirstRowOfEachKey) {
  const Batch rows = MixedRows(3000, 40);
  for (const Strings& keys : {Strings{"small", "text"}, Strings{"list", "real"}, Strings{"big"}}) {
    const Strings all = RowsOf({rows});
    const Strings key_texts =
        RowsOf({rows.Project(rows.schema->IndicesOf(keys), rows.schema->Select(keys))});
    std::set<std::string> seen;
    Strings expected;
    for (size_t row = 0; row < all.size(); ++row) {
      if (seen.contains(key_texts[row])) continue;
      seen.insert(key_texts[row]);
      expected.push_back(all[row]);
    }
    TestChannel roomy({.collide_hashes = true});
    EXPECT_EQ(RowsOf(roomy.Drive(DistinctSpec(keys), Split(rows, 100))), expected);

    TestChannel tight({}, 2000);
    std::ranges::sort(expected);
    EXPECT_EQ(SortedRowsOf(tight.Drive(DistinctSpec(keys), Split(rows, 500))), expected);
    EXPECT_GT(tight.run().bytes_spilled, 0);
  }
}

}  // namespace
}  // namespace tammar::internal

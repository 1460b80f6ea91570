// The partitioning by which operators spill.
#include <gtest/gtest.h>

#include "core/hash.h"
#include "ops/common/column_access.h"
#include "ops/spill/spill_partitions.h"

namespace tammar::internal {
namespace {

TEST(SplitByKeys, LeavesEachPartitionSpreadOverAHashTable) {
  const RunContext run({}, nullptr);
  std::vector<int64_t> values;
  for (int64_t value = 0; values.size() < 1 << 19; ++value) {
    if (PartitionOf(HashValue(value), 2) == 0) values.push_back(value);
  }
  Column keys =
      GenerateColumn<int64_t>(TypeId::kInt64, values.size(), [&](size_t i) { return values[i]; });
  for (const uint32_t level : {0, 1}) {
    keys = keys.Select(SplitByKeys({&keys, 1}, keys.size(), 8, level, run)[3]);
    std::array<size_t, 16> by_top_bits{};
    for (size_t i = 0; i < keys.size(); ++i) ++by_top_bits.at(HashValue(keys.At<int64_t>(i)) >> 60);
    const auto [least, most] = std::ranges::minmax(by_top_bits);
    EXPECT_GT(3 * least, 2 * most) << level;
  }
}

}  // namespace
}  // namespace tammar::internal

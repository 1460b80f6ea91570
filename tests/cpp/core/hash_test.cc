#include "core/hash.h"

#include <gtest/gtest.h>

#include <set>

namespace tammar::internal {
namespace {

TEST(PartitionOf, IsIndependentOfOtherLevelsAndOfATablesBits) {
  constexpr uint32_t kPartitions = 32;
  std::set<std::pair<uint32_t, uint64_t>> seen;
  for (int64_t key = 0; key < 1'000'000; ++key) {
    const uint64_t hash = HashValue(key);
    if (PartitionOf(hash, kPartitions, 1) == 0)
      seen.emplace(PartitionOf(hash, kPartitions, 2), hash >> 59);
  }
  EXPECT_EQ(seen.size(), kPartitions * 32);
}

}  // namespace
}  // namespace tammar::internal

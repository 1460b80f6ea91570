#include "core/hash.h"

#include <gtest/gtest.h>

#include <set>

namespace tammar::internal {
namespace {

TEST(PartitionOf, APartOfOneLevelFillsAllPartsOfAnotherAndAWholeTable) {
  constexpr uint32_t kParts = 32;
  std::set<std::pair<uint32_t, uint64_t>> met;
  for (int64_t key = 0; key < 1'000'000; ++key) {
    const uint64_t hash = HashValue(key);
    if (PartitionOf(hash, kParts, 1) == 0) met.emplace(PartitionOf(hash, kParts, 2), hash >> 59);
  }
  EXPECT_EQ(met.size(), kParts * 32);
}

}  // namespace
}  // namespace tammar::internal

#include "cluster/dataset_store.h"

#include <gtest/gtest.h>

namespace tammar::internal {
namespace {

TEST(DatasetStore, DropsASliceThatComesAfterItsDatasetWasForgotten) {
  DatasetStore store;
  store.Open(7);
  store.Put(7, {0, 0}, {});
  EXPECT_EQ(store.List(7).size(), 1U);
  store.Forget(7);
  store.Put(7, {0, 1}, {});
  EXPECT_TRUE(store.List(7).empty());
}

}  // namespace
}  // namespace tammar::internal

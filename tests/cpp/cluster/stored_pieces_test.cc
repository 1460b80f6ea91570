#include "cluster/stored_pieces.h"

#include <gtest/gtest.h>

namespace tammar::internal {
namespace {

TEST(StoredPieces, DropsAPieceThatComesAfterItsDatasetWasForgotten) {
  StoredPieces pieces;
  pieces.Open(7);
  pieces.Put(7, {0, 0}, {});
  EXPECT_EQ(pieces.List(7).size(), 1U);
  pieces.Forget(7);
  pieces.Put(7, {0, 1}, {});
  EXPECT_TRUE(pieces.List(7).empty());
}

}  // namespace
}  // namespace tammar::internal

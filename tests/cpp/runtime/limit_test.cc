#include <gtest/gtest.h>

#include "ops/basic.h"
#include "support/data.h"
#include "support/drive.h"

namespace tammar::internal {
namespace {

TEST(Limit, CountsRowsAcrossBatches) {
  const Batch rows = BatchFrom({{"n", TypeId::kInt32, "[1, 2, 3, 4, 5, 6]"}});
  for (const size_t batch_rows : {1, 2, 6}) {
    TestChannel channel;
    const std::vector<Batch> output = channel.Drive(LimitSpec(1, 3), Split(rows, batch_rows));
    EXPECT_EQ(RowsOf(output), (Strings{"2", "3", "4"}));
  }
}

}  // namespace
}  // namespace tammar::internal

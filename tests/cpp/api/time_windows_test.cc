#include <gtest/gtest.h>

#include "core/arrow_bridge.h"
#include "support/data.h"
#include "tammar/tammar.h"

namespace tammar {
namespace {

TEST(TimeWindowsTest, BarsTakeADurationAndShift) {
  using internal::TypeId;
  const internal::Batch rows =
      internal::BatchFrom({{"t", TypeId::kTimestamp, "[-1, 0, 59999999, 60000000]"},
                           {"x", TypeId::kInt64, "[4, 7, 5, 6]"}});
  const Window bars = TumblingWindow("t", {}, std::chrono::minutes(1),
                                     {Aggregate("max", {Col("x")}).Alias("high")});
  const ArrowTable previous = Context()
                                  .FromArrow(internal::ExportTable(rows))
                                  .Sort({{"t"}})
                                  .WindowedTransform(bars, Trigger::kOnCompletion)
                                  .Shift(1, {}, 0)
                                  .Select({"high"})
                                  .Collect();
  EXPECT_EQ(internal::RowsOf(internal::ImportTable(*previous, 64)),
            (internal::Strings{"0", "4", "7"}));
}

}  // namespace
}  // namespace tammar

// Row patterns through the public C++ API.
#include <arrow/table.h>
#include <gtest/gtest.h>

#include "core/arrow_bridge.h"
#include "support/data.h"
#include "tammar/tammar.h"

namespace tammar {
namespace {

OrderedStream Prices() {
  const internal::Batch rows =
      internal::BatchFrom({{"t", internal::TypeId::kInt64, "[0, 1, 2, 3, 4, 5, 6]"},
                           {"price", internal::TypeId::kInt64, "[9, 7, 5, 6, 8, 4, 5]"}});
  return Context().FromArrow(internal::ExportTable(rows)).Sort({"t"});
}

internal::Strings MatchesOf(const DataStream& stream) {
  return internal::SortedRowsOf(internal::ImportTable(*stream.Collect(), 64));
}

TEST(RowPattern, FindsRunsInTheStreamsOwnOrder) {
  const Expression price = Col("price");
  const RowPattern dips{.measures = {Of("top", Col("t")).Alias("began"),
                                     Aggregate("min", {Of("down", price)}).Alias("bottom"),
                                     Function("classifier", {}).Alias("label")},
                        .skip = AfterMatch::kToLast,
                        .skip_variable = "up",
                        .pattern = "top down+ up+",
                        .define = {{"down", price < Function("prev", {price})},
                                   {"up", price > Function("prev", {price})}}};
  EXPECT_EQ(MatchesOf(Prices().MatchRecognize(dips)), (internal::Strings{"0|5|up", "4|4|up"}));
}

TEST(RowPattern, FindsEventsWithRowsBetweenThem) {
  const EventSequence falls{
      .time_column = "t",
      .events = {{"high", std::nullopt}, {"low", Col("price") < Of("high", Col("price")) - 2}},
      .max_span = 4};
  EXPECT_EQ(MatchesOf(Prices().PatternRecognize(falls)),
            (internal::Strings{"0|0|2", "1|1|5", "2|4|5"}));
}

}  // namespace
}  // namespace tammar

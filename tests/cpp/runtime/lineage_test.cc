#include <gtest/gtest.h>

#include "ops/aggregate/aggregate.h"
#include "ops/basic.h"
#include "runtime/graphs.h"
#include "runtime/output.h"
#include "support/mixed_rows.h"

namespace tammar::internal {
namespace {

// Which rows a partial aggregate sums depends on the items that its channel happened to take.
Graph Sums(const Batch& rows) {
  AggregateOptions options{
      ColumnRefs({"small"}), {{"total", {"sum", {ColumnRef("id")}}}}, kPartial};
  Graph graph;
  Actor reader = ReaderOf(rows, 10, 3);
  reader.operators = {AggregateSpec(options)};
  options.mode = kFinal;
  const Edge edge{.source = graph.Add(reader),
                  .partitioner = {.kind = Partitioner::Kind::kHash, .keys = {"small"}}};
  graph.Add({.inputs = {edge}, .operators = {AggregateSpec(options)}, .channels = 2});
  return graph;
}

Lineage Record(const Batch& rows, uint64_t schedule_seed) {
  Lineage lineage;
  RunOptions options = OptionsWith({.batch_rows = 8, .queue_bytes = 1});
  options.record = &lineage;
  options.settings.schedule_seed = schedule_seed;
  Collect(Sums(rows), options);
  return lineage;
}

Outcome Replay(const Batch& rows, const Lineage& lineage, uint64_t schedule_seed) {
  RunOptions options = OptionsWith({.threads = 3, .batch_rows = 8, .queue_bytes = 1});
  options.replay = &lineage;
  options.settings.schedule_seed = schedule_seed;
  return Collect(Sums(rows), options);
}

TEST(Lineage, RepeatsARunUnderAnySchedule) {
  const Batch rows = MixedRows(400, 40);
  const Lineage lineage = Record(rows, 1);
  ASSERT_NE(lineage, Record(rows, 2));
  const Strings expected = Collect(Sums(rows), OptionsWith({})).rows;
  for (uint64_t seed = 2; seed < 20; ++seed) EXPECT_EQ(Replay(rows, lineage, seed).rows, expected);
}

TEST(Lineage, NoticesOtherRows) {
  const Lineage lineage = Record(MixedRows(400, 40), 1);
  EXPECT_NE(ErrorOf([&] { Replay(MixedRows(400, 40, 2), lineage, 1); }).find("not deterministic"),
            std::string::npos);
}

TEST(Checksum, SeesValuesButNotOrderOrEncoding) {
  const auto checksum = [](const std::string& a, const std::string& b) {
    return Checksum(BatchFrom({{"a", TypeId::kInt32, a}, {"b", TypeId::kInt32, b}}));
  };
  EXPECT_EQ(checksum("[1, 2]", "[3, null]"), checksum("[2, 1]", "[null, 3]"));
  EXPECT_NE(checksum("[1, 2]", "[3, null]"), checksum("[1, 2]", "[null, 3]"));
  const Batch rows = MixedRows(50, 5);
  EXPECT_EQ(Checksum(AsDictionaries(rows)), Checksum(rows));
}

}  // namespace
}  // namespace tammar::internal

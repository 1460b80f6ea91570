#include "cluster/query_tracker.h"

#include <gtest/gtest.h>

#include "ops/basic.h"
#include "runtime/graphs.h"
#include "support/mixed_rows.h"

namespace tammar::internal {
namespace {

// Four work items for two shards of two channels, whose fragments have the numbers 0 and 1.
class QueryTrackerTest : public testing::Test {
 protected:
  QueryTrackerTest() { EXPECT_EQ(tracker.Place({{"a"}, {"b"}})->size(), 2U); }

  static ChannelLineage Read(std::initializer_list<uint32_t> items) {
    ChannelLineage lineage{.is_finished = true};
    for (const uint32_t item : items) lineage.steps.push_back({StepInput::Kind::kItem, 0, item});
    lineage.steps.push_back({StepInput::Kind::kItemsEnd});
    return lineage;
  }

  Graph graph{{ReaderOf(MixedRows(4, 2), 1, 4), {.inputs = {{}}, .operators = {ForwardSpec(1)}}},
              2};
  QueryTracker tracker{graph};
};

using ItemList = std::vector<uint32_t>;

TEST_F(QueryTrackerTest, AnItemThatWasNotLoggedIsLeasedAgainThoughAPeerHasEnded) {
  EXPECT_EQ(tracker.Lease(0, 0).items, (ItemList{0, 1}));
  EXPECT_TRUE(tracker.Lease(1, 0).are_last);
  tracker.Record(0, {.lineage = {{{0, 0}, Read({0})}}});
  tracker.Lose(0);
  const Launch again = tracker.Place({{"b"}})->at(0);
  EXPECT_EQ(again.replay.at({0, 0}), Read({0}));
  EXPECT_EQ(tracker.Lease(again.fragment.id, 0).items, ItemList{1});
}

TEST_F(QueryTrackerTest, AShardThatOnlyReplaysGetsNoneOfAnothersItems) {
  tracker.Lease(0, 0);
  tracker.Lease(1, 0);
  tracker.Record(0, {.lineage = {{{0, 0}, Read({0})}, {{0, 1}, Read({1})}}});
  tracker.Lose(0);
  tracker.Lose(1);
  const std::vector<Launch> again = *tracker.Place({{"c"}});
  EXPECT_EQ(tracker.Lease(again.at(0).fragment.id, 0).items, ItemList{});
  EXPECT_EQ(tracker.Lease(again.at(1).fragment.id, 0).items, (ItemList{2, 3}));
}

TEST(Placement, PutsTheCopiesOfADatasetOnDifferentMachines) {
  const Actor store{.inputs = {{}}, .operators = {ForwardSpec(1)}, .place = Actor::Place::kStore};
  const Graph graph{{ReaderOf(MixedRows(4, 2), 1, 1), store, store}, 3};
  const std::vector<Launch> fragments = *QueryTracker(graph).Place({{"a:1"}, {"a:2"}, {"b:1"}});
  ASSERT_EQ(fragments.size(), 2U);
  EXPECT_EQ(fragments[0].fragment.address + fragments[1].fragment.address, "a:1b:1");
}

TEST(Placement, GivesEachOfAThousandWorkersAShardAndSpreadsALossOverThem) {
  constexpr int kWorkers = 1000;
  const Actor executor{.inputs = {{}}, .operators = {ForwardSpec(1)}, .channels = kWorkers};
  const Graph graph{{ReaderOf(MixedRows(4, 2), 1, kWorkers), executor, executor}, kWorkers};
  std::vector<Workers::Member> workers;
  for (int i = 0; i < kWorkers; ++i) workers.push_back({Cat("host", i, ":1")});
  QueryTracker tracker(graph);
  const std::vector<Launch> fragments = *tracker.Place(workers);
  ASSERT_EQ(fragments.size(), workers.size());
  for (const Launch& launch : fragments) {
    EXPECT_EQ(launch.fragment.address, workers[launch.fragment.shard].address);
  }

  tracker.Lose(std::ranges::find(fragments, kWorkers - 1, [](const Launch& launch) {
                 return launch.fragment.shard;
               })->fragment.id);
  workers.pop_back();
  std::set<std::string> replacements;
  const std::vector<Launch> replays = *tracker.Place(workers);
  for (const Launch& launch : replays) replacements.insert(launch.fragment.address);
  EXPECT_EQ(replacements.size(), graph.actors.size());
}

}  // namespace
}  // namespace tammar::internal

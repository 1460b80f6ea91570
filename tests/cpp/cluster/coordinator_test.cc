// The real coordinator and placement, against simulated workers.
#include "cluster/coordinator.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "cluster/simulated_workers.h"
#include "ops/basic.h"
#include "runtime/graphs.h"

namespace tammar::internal {
namespace {

using Incident = SimulatedWorkers::Incident;

// Work items that no one opens.
class UnreadItems : public SourceSpec {
 public:
  explicit UnreadItems(size_t count) : count_(count) {}

  std::string Describe() const override { return "items"; }
  SchemaPtr schema() const override { return nullptr; }
  size_t items() const override { return count_; }
  std::unique_ptr<Source> Open(ChannelContext& /*context*/) const override { return nullptr; }
  void Save(Archive& /*archive*/) const override {}

 private:
  size_t count_;
};

// Has the shape of a partitioned join, with a grouping behind it.
Graph JoinOfItems(int workers, size_t items) {
  const auto reader = [&](size_t count, std::vector<ActorId> after) {
    return Actor{.source = std::make_shared<UnreadItems>(count),
                 .channels = workers,
                 .after = std::move(after)};
  };
  const auto executor = [&](ActorId source, std::vector<ActorId> after) {
    return Actor{.inputs = {{.source = source}},
                 .operators = {ForwardSpec(1)},
                 .channels = workers,
                 .after = std::move(after)};
  };
  return {{reader(items / 10, {}), executor(0, {}), reader(items - items / 10, {1}),
           executor(2, {1}), executor(3, {})},
          workers};
}

// Has the shape of a join to a copied table, with a grouping behind it. Both readers run in tasks.
Graph JoinInTasks(int workers, size_t items, TaskRules rules) {
  Graph graph = JoinOfItems(workers, items);
  graph.actors[3].after.clear();
  for (const ActorId id : {0, 1, 2}) {
    graph.actors[id].runs_in_tasks = true;
    graph.actors[id].task_rules = rules;
  }
  return graph;
}

RunStats RunToItsEnd(const Graph& graph, SimulatedWorkers& workers) {
  const RunStats stats = RunOnCluster(workers, graph, {.options = OptionsWith({})}).stats;
  const auto times = workers.TimesLogged();
  EXPECT_EQ(times.size(), 2U);
  for (const auto& [reader, of_item] : times) {
    EXPECT_EQ(std::ranges::count(of_item, 1), std::ssize(of_item)) << "in actor " << reader;
  }
  EXPECT_EQ(workers.CountFragmentsLeft(), 0U);
  return stats;
}

TEST(Coordinator, LogsEachItemOnceUnderRandomFailures) {
  constexpr size_t kKinds = static_cast<size_t>(Incident::kSlow) + 1;
  size_t happened = 0;
  size_t lost = 0;
  for (uint64_t seed = 0; happened < 10'000; ++seed) {
    SCOPED_TRACE(Cat("seed ", seed));
    std::mt19937_64 random(seed);
    const auto count = static_cast<int>(1 + random() % 7);
    const size_t items = 10 + random() % 90;
    const TaskRules rules{0.1 * static_cast<double>(random() % 4), random() % 2 == 0,
                          random() % 2 == 0};
    const Graph graph =
        seed % 3 == 0 ? JoinOfItems(count, items) : JoinInTasks(count, items, rules);
    std::vector<Incident> incidents(random() % 9);
    for (Incident& incident : incidents) incident = static_cast<Incident>(random() % kKinds);
    SimulatedWorkers workers(graph, seed, incidents, items + size_t{20} * count);
    EXPECT_NO_THROW(lost += RunToItsEnd(graph, workers).workers_lost);
    ASSERT_FALSE(HasFailure());
    happened += workers.incidents_so_far();
  }
  EXPECT_GT(lost, 3000U);
}

class ManyWorkers : public testing::TestWithParam<int> {};

TEST_P(ManyWorkers, NeedNoMoreMessagesEachThanFewDo) {
  const auto messages_of_each = [](int count) {
    const Graph graph = JoinOfItems(count, size_t{100} * count);
    SimulatedWorkers workers(graph, 1);
    RunToItsEnd(graph, workers);
    return static_cast<double>(workers.messages()) / count;
  };
  EXPECT_LT(messages_of_each(GetParam()), 1.2 * messages_of_each(10));
}

TEST_P(ManyWorkers, OutliveTenLosses) {
  const Graph graph = JoinOfItems(GetParam(), size_t{100} * GetParam());
  SimulatedWorkers workers(graph, 1, std::vector(10, Incident::kKill), size_t{50} * GetParam());
  EXPECT_GE(RunToItsEnd(graph, workers).workers_lost, 9U);
}

INSTANTIATE_TEST_SUITE_P(Simulated, ManyWorkers, testing::Values(250, 500, 1000),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace tammar::internal

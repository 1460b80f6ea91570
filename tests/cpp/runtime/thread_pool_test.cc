#include "runtime/thread_pool.h"

#include <gtest/gtest.h>

#include <atomic>
#include <future>
#include <latch>
#include <thread>

namespace tammar::internal {
namespace {

constexpr std::chrono::seconds kTimeout{20};

// The I/O pool's size is 1, whatever the machine.
ThreadPool& SmallPool() { return ThreadPool::Io(); }

TEST(ThreadPool, RunsNoMoreJobsAtOnceThanTheLargestGroupAsksFor) {
  constexpr int kJobs = 200;
  std::atomic<int> running = 0;
  std::atomic<int> too_many = 0;
  std::latch ended(kJobs);
  ThreadPool::Group first(SmallPool(), 3);
  ThreadPool::Group second(SmallPool(), 2);
  for (int job = 0; job < kJobs; ++job) {
    ThreadPool::Group& group = job % 2 == 0 ? first : second;
    group.Post([&] {
      const int others = running.fetch_add(1);
      if (others >= 3) ++too_many;
      std::this_thread::sleep_for(std::chrono::microseconds(100));
      --running;
      ended.count_down();
    });
  }
  ended.wait();
  first.Close(kTimeout);
  second.Close(kTimeout);
  EXPECT_EQ(too_many, 0);
}

TEST(ThreadPool, AJobThatSaysItWaitsGivesUpItsPlace) {
  ThreadPool::Group group(SmallPool(), 1);
  std::promise<void> second_ran;
  std::promise<std::future_status> outcome;
  group.Post([&] {
    const ThreadPool::Waiting waiting;
    outcome.set_value(second_ran.get_future().wait_for(kTimeout));
  });
  group.Post([&] { second_ran.set_value(); });
  EXPECT_EQ(outcome.get_future().get(), std::future_status::ready);
  group.Close(kTimeout);
}

TEST(ThreadPool, AStuckJobStarvesNobodyForLong) {
  ThreadPool::Group group(SmallPool(), 1);
  std::latch second_ran(1);
  group.Post([&] { second_ran.wait(); });
  group.Post([&] { second_ran.count_down(); });
  const auto deadline = std::chrono::steady_clock::now() + kTimeout;
  while (!second_ran.try_wait()) {
    ASSERT_LT(std::chrono::steady_clock::now(), deadline);
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    SmallPool().CheckForStarvation();
  }
  group.Close(kTimeout);
}

TEST(ThreadPool, ClosingDropsOnlyThatGroupsJobs) {
  ThreadPool::Group kept(SmallPool(), 1);
  ThreadPool::Group closed(SmallPool(), 1);
  std::latch may_go(1);
  std::latch ended(1);
  bool has_run = false;
  kept.Post([&] { may_go.wait(); });
  closed.Post([&] { has_run = true; });
  kept.Post([&] { ended.count_down(); });
  closed.Close(kTimeout);
  may_go.count_down();
  ended.wait();
  kept.Close(kTimeout);
  EXPECT_FALSE(has_run);
}

}  // namespace
}  // namespace tammar::internal

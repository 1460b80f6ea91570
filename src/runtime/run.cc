#include "runtime/run.h"

#include <thread>

#include "runtime/scheduler.h"

namespace tammar::internal {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds kPollInterval{50};
constexpr std::chrono::milliseconds kPatienceAfterFailure{400};

struct AbandonedThreads {
  std::mutex mutex;
  std::vector<std::thread> threads;
};

// Never destroyed: threads may still be in user code when the process exits.
AbandonedThreads& Abandoned() {
  static auto* const kAbandoned = new AbandonedThreads;
  return *kAbandoned;
}

Scheduler::Status Supervise(Scheduler& scheduler, const RunOptions& options) {
  std::optional<Clock::time_point> deadline;
  while (true) {
    Scheduler::Status status = scheduler.Wait(kPollInterval);
    if (status.error && !deadline) deadline = Clock::now() + kPatienceAfterFailure;
    if (status.is_over || (deadline && Clock::now() > *deadline)) return status;
    try {
      if (options.poll && !status.error) options.poll(status.items_taken, status.items);
    } catch (...) {
      scheduler.Cancel(std::current_exception());
    }
  }
}

}  // namespace

RunStats Run(Graph graph, RunOptions options) {
  const Clock::time_point start = Clock::now();
  const auto scheduler = std::make_shared<Scheduler>(std::move(graph), options);
  std::vector<std::thread> threads;
  try {
    while (threads.size() < std::min<size_t>(options.settings.threads, scheduler->channels())) {
      threads.emplace_back([scheduler] { scheduler->Work(); });
    }
  } catch (const std::system_error& error) {
    scheduler->Cancel(std::make_exception_ptr(
        Error(Fault::kResources, Cat("cannot start a thread: ", error.what()))));
  }
  const Scheduler::Status status = Supervise(*scheduler, options);
  if (status.is_over) {
    for (std::thread& thread : threads) thread.join();
  } else {
    const std::scoped_lock lock(Abandoned().mutex);
    std::ranges::move(threads, std::back_inserter(Abandoned().threads));
  }
  if (status.error) std::rethrow_exception(status.error);
  RunStats stats = scheduler->Stats();
  Lineage lineage = scheduler->TakeLineage();
  if (options.record != nullptr) *options.record = std::move(lineage);
  stats.seconds = std::chrono::duration<double>(Clock::now() - start).count();
  return stats;
}

void JoinAbandonedThreads() {
  std::unique_lock lock(Abandoned().mutex);
  std::vector<std::thread> threads = std::exchange(Abandoned().threads, {});
  lock.unlock();
  for (std::thread& thread : threads) thread.join();
}

}  // namespace tammar::internal

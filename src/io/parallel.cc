#include "io/parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <future>
#include <utility>
#include <vector>

#include "core/cpu.h"
#include "core/error.h"

namespace tammar::internal {

namespace {

void ForEachOnOtherThreads(size_t count, size_t threads, const std::function<void(size_t)>& work) {
  std::vector<std::exception_ptr> errors(count);
  std::atomic<size_t> next = 0;
  std::atomic<bool> is_interrupted = false;
  const auto run_tasks = [&] {
    const InterruptScope scope([&] {
      if (is_interrupted) Fail(Fault::kIo, "interrupted");
    });
    while (!is_interrupted) {
      const size_t i = next.fetch_add(1);
      if (i >= count) break;
      try {
        work(i);
      } catch (...) {
        errors[i] = std::current_exception();
        next = count;
      }
    }
  };
  // This thread only waits, so that it is free to poll for interrupts. If it throws, the futures'
  // destructors wait for the other threads.
  std::vector<std::future<void>> workers;
  try {
    while (workers.size() < std::min(count, threads)) {
      workers.push_back(std::async(std::launch::async, run_tasks));
    }
    for (const std::future<void>& worker : workers) {
      while (worker.wait_for(kInterruptInterval) != std::future_status::ready) {
        InterruptScope::Check();
      }
    }
  } catch (...) {
    is_interrupted = true;
    throw;
  }
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace

void ForEachOnCores(size_t count, const std::function<void(size_t)>& work) {
  ForEachOnThreads(count, count < 2 ? 1 : AvailableCores(), work);
}

void ForEachFile(const std::vector<DataFile>& files, const std::function<void(size_t)>& work) {
  // Even a single remote file gets a thread. An interrupt is then thrown on this one, where no
  // reader can mistake it for a fault of the file.
  const bool is_remote = !files.empty() && files[0].cloud;
  if (is_remote) {
    ForEachOnOtherThreads(files.size(), kRequestsAtOnce, work);
  } else {
    ForEachOnCores(files.size(), work);
  }
}

void ForEachOnThreads(size_t count, size_t threads, const std::function<void(size_t)>& work) {
  if (std::min(count, threads) >= 2) return ForEachOnOtherThreads(count, threads, work);
  for (size_t i = 0; i < count; ++i) {
    InterruptScope::Check();
    work(i);
  }
}

}  // namespace tammar::internal

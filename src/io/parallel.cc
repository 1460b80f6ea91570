#include "io/parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>

#include "core/cpu.h"

namespace tammar::internal {

void ForEachOnCores(size_t count, const std::function<void(size_t)>& work) {
  ForEachOnThreads(count, count < 2 ? 1 : AvailableCores(), work);
}

void ForEachFile(const std::vector<DataFile>& files, const std::function<void(size_t)>& work) {
  const bool is_remote = !files.empty() && files[0].s3;
  is_remote ? ForEachOnThreads(files.size(), kRequestsAtOnce, work)
            : ForEachOnCores(files.size(), work);
}

void ForEachOnThreads(size_t count, size_t threads, const std::function<void(size_t)>& work) {
  std::vector<std::exception_ptr> errors(count);
  std::atomic<size_t> next = 0;
  const auto take_turns = [&] {
    for (size_t i = next++; i < count; i = next++) {
      try {
        work(i);
      } catch (...) {
        errors[i] = std::current_exception();
        next = count;
      }
    }
  };
  {
    std::vector<std::jthread> others;
    while (others.size() + 1 < std::min(count, threads)) others.emplace_back(take_turns);
    take_turns();
  }
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace tammar::internal

// Work on many files while a table is opened, which happens outside any run.
#pragma once

#include <chrono>
#include <functional>

#include "io/files.h"

namespace tammar::internal {

/// While it lives, opening a table calls `poll` on this thread, about 20 times a second. An
/// exception from `poll` ends the work on all threads, and comes out.
class InterruptScope {
 public:
  explicit InterruptScope(std::function<void()> poll);
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope();

  /// For loops that may be long. Does nothing outside a scope.
  static void Check();

 private:
  std::function<void()> poll_;
  std::chrono::steady_clock::time_point due_;
  InterruptScope* outer_;
};

/// Calls `work` for each number below `count`, on up to `threads` threads. After a call throws, no
/// more begin, and the exception of the least number comes out.
void ForEachOnThreads(size_t count, size_t threads, const std::function<void(size_t)>& work);
/// With up to one thread a core.
void ForEachOnCores(size_t count, const std::function<void(size_t)>& work);

inline constexpr size_t kRequestsAtOnce = 32;

/// As ForEachOnCores, with more threads for files on S3, where they mostly wait.
void ForEachFile(const std::vector<DataFile>& files, const std::function<void(size_t)>& work);

}  // namespace tammar::internal

// Parallel loops for opening and committing many files. That happens outside any run, so the
// engine's pool of threads is not used.
#pragma once

#include <functional>

#include "core/interrupt.h"
#include "io/files.h"

namespace tammar::internal {

/// Calls `work` for each number below `count`, on up to `threads` threads. After a call throws, no
/// more begin, and the exception of the lowest number is rethrown. An interrupt of this thread ends
/// the work on all of them.
void ForEachOnThreads(size_t count, size_t threads, const std::function<void(size_t)>& work);
/// As ForEachOnThreads, with one thread for each core.
void ForEachOnCores(size_t count, const std::function<void(size_t)>& work);

inline constexpr size_t kRequestsAtOnce = 32;

/// For quick calls on a file system. Local ones run one after the other, and a cloud's run many at
/// once to hide their latency.
inline void ForEachRequest(size_t count, bool is_remote, const std::function<void(size_t)>& work) {
  ForEachOnThreads(count, is_remote ? kRequestsAtOnce : 1, work);
}

/// As ForEachOnCores, with more threads for files in a cloud, where they mostly wait.
void ForEachFile(const std::vector<DataFile>& files, const std::function<void(size_t)>& work);

}  // namespace tammar::internal

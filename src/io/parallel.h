#pragma once

#include <functional>

#include "io/files.h"

namespace tammar::internal {

/// Calls `work` for each number below `count`, on up to one thread a core. Rethrows the exception
/// of the least number that has one. For opening tables, which happens outside any run.
void ForEachOnCores(size_t count, const std::function<void(size_t)>& work);
void ForEachOnThreads(size_t count, size_t threads, const std::function<void(size_t)>& work);

inline constexpr size_t kRequestsAtOnce = 32;

/// As ForEachOnCores, with more threads for files on S3, where they mostly wait.
void ForEachFile(const std::vector<DataFile>& files, const std::function<void(size_t)>& work);

}  // namespace tammar::internal

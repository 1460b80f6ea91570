#pragma once

#include <functional>

namespace tammar::internal {

/// Calls `work` for each number below `count`, on up to one thread a core. Rethrows the exception
/// of the least number that has one. For opening tables, which happens outside any run.
void ForEachOnCores(size_t count, const std::function<void(size_t)>& work);

}  // namespace tammar::internal

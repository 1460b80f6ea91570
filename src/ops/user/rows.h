// Runs executors that have a row path and a columnar one.
#pragma once

#include "tammar/row_executor.h"
#include "tammar/user_code.h"

namespace tammar::internal {

/// Offers a batch to `whole` if the run allows it, and else, or if that gives nothing, to `by_row`.
/// Counts it for the path that took it. Only for use inside Executor::Execute.
Output TakeOnEitherPath(const std::function<std::optional<Output>()>& whole,
                        const std::function<Output()>& by_row);

/// A factory of the executors that run those of `make`. It is portable if `make` is. `code` names
/// them in messages.
std::function<std::unique_ptr<Executor>()> AdaptRowExecutors(
    std::function<std::unique_ptr<RowExecutor>()> make, std::string code);

}  // namespace tammar::internal

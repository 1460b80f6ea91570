// Runs executors that have a row path and a columnar one.
#pragma once

#include "tammar/row_executor.h"
#include "tammar/user_code.h"

namespace tammar::internal {

/// Offers a batch to `whole` if the run allows columnar execution. If it does not, or `whole` gives
/// nothing, the batch goes to `by_row`. The run counts the batch for the path that took it. Call it
/// only inside Executor::Execute.
Output TakeOnEitherPath(const std::function<std::optional<Output>()>& whole,
                        const std::function<Output()>& by_row);

/// Returns a factory of Executors that wrap the RowExecutors of `make`. It is portable if `make`
/// is. `code` names them in messages.
std::function<std::unique_ptr<Executor>()> AdaptRowExecutors(
    std::function<std::unique_ptr<RowExecutor>()> make, std::string code);

}  // namespace tammar::internal

// An inner join whose build side is indexed once, for many runs in this process.
#pragma once

#include "ops/join/join.h"

namespace tammar::internal {

/// Indexes `right`, which is compact, on this thread. The operator takes the left rows, and emits
/// their columns and then those of `right`. The sides of each key have one type. The spec cannot be
/// sent to workers.
OperatorSpecPtr LookupJoinSpec(Batch right, const std::vector<JoinKey>& keys,
                               const Settings& settings);

}  // namespace tammar::internal

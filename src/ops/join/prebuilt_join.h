// An inner join whose build side is indexed once and then probed by many runs in this process, as
// the rounds of a recursive query need.
#pragma once

#include "ops/join/join.h"

namespace tammar::internal {

/// Indexes `right`, which must be compact, on this thread. The operator takes the left rows, and
/// emits their columns and then those of `right`. The two sides of each key must have one type. The
/// spec cannot be sent to workers.
OperatorSpecPtr PrebuiltJoinSpec(Batch right, const std::vector<JoinKey>& keys,
                                 const Settings& settings);

}  // namespace tammar::internal

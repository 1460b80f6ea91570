// Aggregates over the frames of a partition on disk. `call` and `partition` must outlive the
// results.
#pragma once

#include "ops/window/frames.h"

namespace tammar::internal {

/// Serves frames that are all the whole partition.
SliceKernel AggregateWholePartition(const AggregateCall& call, const LargePartition& partition);

/// Serves any frames. If the call's state keeps rows, as a median's does, the arguments of a few
/// frames' rows must fit in memory.
SliceKernel AggregateLargeFrames(const AggregateCall& call, const LargePartition& partition,
                                 SliceFrames frames_of);

}  // namespace tammar::internal

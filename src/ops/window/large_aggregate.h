// Aggregates over the frames of a large partition. `call` and `partition` outlive the results.
#pragma once

#include "ops/window/frames.h"

namespace tammar::internal {

/// For frames that are all the whole partition.
StretchKernel AggregateWholePartition(const AggregateCall& call, const LargePartition& partition);

/// For any frames. If the call's state keeps rows, as for a median, the arguments of a few
/// frames' rows must fit in memory.
StretchKernel AggregateLargeFrames(const AggregateCall& call, const LargePartition& partition,
                                   StretchFrames frames_of);

}  // namespace tammar::internal

// ORDER BY on all threads of one process.
#pragma once

#include "ops/sort/sort.h"

namespace tammar::internal {

/// Sorts the input of all peers together, and spills when it must. The peers share the sorting and
/// the merging, and the first of them emits all rows.
///
/// Ties go by ChannelContext::origin, then by peer, then by order of arrival. The operators that
/// follow must not stop it early, and `options` must have no limit.
OperatorSpecPtr ParallelSortSpec(SortOptions options);

}  // namespace tammar::internal

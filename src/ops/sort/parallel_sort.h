#pragma once

#include "ops/sort/sort.h"

namespace tammar::internal {

/// Sorts the input of all peers together, spilling when it must. They share the work, merge
/// included, and the first of them emits all rows. Ties go by ChannelContext::origin, then by peer,
/// then by order of arrival. The operators behind it must not stop it early. `options` has no
/// limit.
OperatorSpecPtr ParallelSortSpec(SortOptions options);

}  // namespace tammar::internal

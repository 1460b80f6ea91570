// Runtime filters for a join whose build side is spread over workers.
//
// One worker's share of the keys cannot serve as a filter, since it lacks the others' keys. So one
// channel merges the keys of all workers into one Bloom filter or bitmap, and every worker gets
// that. The keys are sent rather than each worker's filter, because each of those filters would
// have to be as large as the merged one.
#pragma once

#include "graph/operator.h"
#include "graph/runtime_filter.h"

namespace tammar::internal {

struct MergeFiltersOptions {
  /// With more keys than this, no filter is made.
  size_t max_rows = 0;
  /// About how many rows each worker will test.
  size_t tested_rows = 0;
};

/// Takes a column of keys for each filter. Emits one row, with each filter's bytes under its
/// column's name. If it gets more than `max_rows` rows or is short of memory, it stops its input
/// and emits no row.
OperatorSpecPtr MergeFiltersSpec(MergeFiltersOptions options);

/// Puts the filter in each named column into its slot, and emits nothing.
OperatorSpecPtr InstallFiltersSpec(std::vector<std::pair<std::string, RuntimeFilterId>> filters);

}  // namespace tammar::internal

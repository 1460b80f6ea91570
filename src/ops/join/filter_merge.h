// Runtime filters for a join whose right side is spread over workers.
//
// A worker's share of the keys is no filter. So one channel merges the keys of all workers into one
// Bloom filter or bitmap, and every worker gets that. Keys travel once, where a filter of each
// worker's keys would be as large as the merged one.
#pragma once

#include "graph/operator.h"
#include "graph/runtime_filter.h"

namespace tammar::internal {

struct MergeFiltersOptions {
  size_t most_rows = 0;
  /// About how many rows each worker will test.
  size_t tested_rows = 0;
};

/// Takes a column of keys for each filter. Emits one row, with each filter's bytes under its
/// column's name. Past `most_rows`, or short of memory, it stops its input and emits no row.
OperatorSpecPtr MergeFiltersSpec(MergeFiltersOptions options);

/// Puts the filter in each named column into its slot, and emits nothing.
OperatorSpecPtr InstallFiltersSpec(std::vector<std::pair<std::string, RuntimeFilterId>> filters);

}  // namespace tammar::internal

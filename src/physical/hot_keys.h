// Finds the hot keys of a partitioned join. A hot key has so many left rows that it would overload
// its worker, and so few right rows that every worker can have a copy of those.
#pragma once

#include "plan/estimate.h"

namespace tammar::internal {

/// What a sample tells about the keys of one side of a join.
struct SampledKeys {
  double rows = 0;
  /// By the hash of a key, its share of the rows.
  std::map<uint64_t, double> shares;
};

/// Returns the hashes of the hot keys, ascending.
std::vector<uint64_t> HotKeys(const SampledKeys& left, const SampledKeys& right, int shards);

/// As HotKeys, from samples of the tables beneath `join`. Each of its `keys` has one type on both
/// sides. Nothing if the left keys cannot be sampled before the query runs.
std::optional<std::vector<uint64_t>> SampleHotKeys(const Plan& join,
                                                   const std::vector<JoinKey>& keys, int shards,
                                                   Estimator& estimator);

}  // namespace tammar::internal

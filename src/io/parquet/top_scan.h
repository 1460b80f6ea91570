// How a scan serves a top-k above it; see graph/top_bound.h.
#pragma once

#include "io/parquet/file_set.h"

namespace tammar::internal::pq {

/// Whether every row of a chunk of the key's column sorts after `bound`, so that the chunk can be
/// skipped. A null bound rules nothing out.
bool SortsAfterBound(const ChunkStatistics& chunk, const TopKey& key, const Value& bound);

/// Whether the best row of `chunk` is likely to sort before that of `other`.
bool IsMorePromising(const ChunkStatistics& chunk, const ChunkStatistics& other, const TopKey& key);

/// Returns a bound that holds before any row is read, or null. It is valid only if no filter lies
/// between the scan and the top-k. Each exact bound of a row group is the value of some row, so the
/// k-th best of them will do.
Value BoundFromFooters(const Zones& zones, const TopKey& key);

/// Returns a filter that passes the values which equal `bound` or sort before it. `bound` must not
/// be null.
std::shared_ptr<const RuntimeFilter> UpToBound(const TopKey& key, const Value& bound);

}  // namespace tammar::internal::pq

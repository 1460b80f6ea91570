// How a scan serves a top-k above it; see graph/top_bound.h.
#pragma once

#include "io/parquet/file_set.h"

namespace tammar::internal::pq {

/// Whether no row of a chunk of the key's column can equal or precede `bound`, which may be null.
bool LiesBehind(const ChunkStatistics& chunk, const TopKey& key, const Value& bound);

/// Whether a chunk's best row is likely to precede that of another.
bool PromisesMore(const ChunkStatistics& chunk, const ChunkStatistics& other, const TopKey& key);

/// A bound that holds before any row is read, if all rows of the table reach the top-k; or null.
/// Each exact bound of a row group is the value of a row, so the k-th best of them will do.
Value BoundFromFooters(const Zones& zones, const TopKey& key);

/// Passes the values that equal or precede `bound`, which is not null.
std::shared_ptr<const RuntimeFilter> UpToBound(const TopKey& key, const Value& bound);

}  // namespace tammar::internal::pq

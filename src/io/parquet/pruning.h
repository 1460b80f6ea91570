// Rules out row groups by their statistics.
#pragma once

#include "io/parquet/file_set.h"

namespace tammar::internal::pq {

/// The row groups, by their position in `files`, in which a row may pass all of `filters`.
std::vector<size_t> GroupsThatMayMatch(const FileSet& files, const std::vector<ExprPtr>& filters);

/// A guess at the share of the chunk's rows that `keys` passes; nothing if surely none does.
std::optional<double> KeyShare(const RuntimeFilter& keys, const ChunkStatistics& chunk);

}  // namespace tammar::internal::pq

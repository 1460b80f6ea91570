// Scans chosen row groups with the engine's Parquet reader.
#pragma once

#include "io/parquet/file_set.h"

namespace tammar::internal::storage {

/// `groups` are positions in `files`, in ascending order. Each one that the request's filters do
/// not rule out becomes a work item.
SourceSpecPtr ScanRowGroups(std::shared_ptr<const pq::FileSet> files, const ScanRequest& request,
                            const std::vector<size_t>& groups);

}  // namespace tammar::internal::storage

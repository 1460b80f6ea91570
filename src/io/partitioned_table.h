#pragma once

#include "io/file_table.h"

namespace tammar::internal {

/// A table whose scans open only the files of partitions that can pass their filters. Its columns
/// come from up to `sample_files` files, spread from the first to the last. A damaged one fails
/// only the scans that need it. The partition columns of `files` must still be text.
TablePtr OpenPartitioned(const FileFormat& format, TableFiles files, size_t sample_files);

/// The same for a settled `format`, and partition columns that have their types.
TablePtr OpenTypedPartitions(const FileFormat& format, TableFiles files, size_t sample_files);

}  // namespace tammar::internal

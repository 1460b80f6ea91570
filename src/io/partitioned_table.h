// Partition pruning for tables of files.
#pragma once

#include "io/file_table.h"

namespace tammar::internal {

/// Returns a table whose scans open only the files of partitions that can pass their filters. Its
/// columns come from a sample of up to `sample_files` files, spread from the first to the last. A
/// damaged file fails only the scans that need it. The partition columns of `files` must still be
/// text.
TablePtr OpenPartitioned(const FileFormat& format, TableFiles files, size_t sample_files);

/// As OpenPartitioned, for a settled `format` and partition columns that have their types already.
TablePtr OpenTypedPartitions(const FileFormat& format, TableFiles files, size_t sample_files);

}  // namespace tammar::internal

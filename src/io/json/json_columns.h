// Turns parsed JSON records into columns.
#pragma once

#include "core/column.h"
#include "io/json/json_records.h"
#include "io/json/json_shape.h"

namespace tammar::internal {

/// The fields of `shape` at `wanted`, for each record of `block`, which comes from `file`. Throws a
/// data error for a value that does not fit, a repeated key, and a key that an inferred shape
/// lacks.
std::vector<Column> ConvertRecords(const JsonBlock& block, const JsonShape& shape,
                                   std::span<const size_t> wanted, const TextFile& file);

}  // namespace tammar::internal

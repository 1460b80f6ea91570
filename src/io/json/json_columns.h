// Turns parsed JSON records into columns.
#pragma once

#include "core/column.h"
#include "io/json/json_records.h"
#include "io/json/json_shape.h"

namespace tammar::internal {

/// Converts the records of `block`, which comes from `file`, and returns the fields of `shape` at
/// the positions `wanted`. A record is bad if a value does not fit a given type, or if a key is
/// repeated. If the file rejects such records they move to the block's bad rows, and otherwise they
/// are a data error. A key or a value that an inferred shape lacks is always an error.
std::vector<Column> ConvertRecords(JsonBlock& block, const JsonShape& shape,
                                   std::span<const size_t> wanted, const JsonFile& file);

}  // namespace tammar::internal

// A batch as raw bytes, for this process to read back. The bytes are trusted and never stored.
#pragma once

#include <string>

#include "core/batch.h"

namespace tammar::internal {

std::string EncodeBatch(const Batch& batch);

/// The result points into `bytes`, which this call changes.
Batch DecodeBatch(const std::shared_ptr<Buffer>& bytes, SchemaPtr schema, size_t rows);

}  // namespace tammar::internal

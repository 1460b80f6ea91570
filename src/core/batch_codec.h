// The one form in which batches are spilled, backed up and sent to other processes of the same
// build. No other build reads it, so it has no version.
#pragma once

#include "core/batch.h"

namespace tammar::internal {

/// Cheap to copy.
struct EncodedBatch {
  SchemaPtr schema;
  size_t rows = 0;
  std::shared_ptr<const Buffer> bytes;
  /// What `bytes` unpack to; 0 if they are not compressed.
  size_t plain_size = 0;
};

EncodedBatch EncodeBatch(const Batch& batch);

/// With LZ4, unless that makes it no smaller.
EncodedBatch Compress(EncodedBatch plain);

/// A flat batch, which may point into the bytes and keeps them alive. Throws a data error if their
/// lengths do not fit the schema and the rows.
Batch DecodeBatch(const EncodedBatch& encoded);

}  // namespace tammar::internal

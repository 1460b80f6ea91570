// The encoding in which batches are spilled, backed up and sent to other processes of the same
// build. No other build reads it, so it has no version. batch_codec.cc describes the layout.
#pragma once

#include "core/batch.h"

namespace tammar::internal {

/// The bytes of a batch, with what is needed to decode them. Cheap to copy.
struct EncodedBatch {
  SchemaPtr schema;
  size_t rows = 0;
  std::shared_ptr<const Buffer> bytes;
  /// The size of `bytes` after decompression, or 0 if they are not compressed.
  size_t plain_size = 0;
};

EncodedBatch EncodeBatch(const Batch& batch);

/// Compresses with LZ4. Returns `plain` itself if that would not make it smaller.
EncodedBatch Compress(EncodedBatch plain);

/// Returns a flat batch, which may point into the bytes and keeps them alive. Throws a data error
/// if the lengths in the bytes do not fit the schema and the number of rows.
Batch DecodeBatch(const EncodedBatch& encoded);

}  // namespace tammar::internal

// Encodes the common flat columns straight from the engine's vectors. Arrow's writer would first
// copy them into its arrays, and then hash each row of a column that already has a dictionary.
#pragma once

#include <parquet/properties.h>
#include <parquet/schema.h>

#include "core/column.h"
#include "io/write/parquet_portion.h"

namespace tammar::internal {

/// Encodes one column chunk. Its bytes depend only on the values and on the sizes of their batches,
/// and not on whether those are flat, constant or dictionary columns.
class ChunkEncoder {
 public:
  /// Whether there is an encoder for values of `type` in such a leaf.
  static bool Takes(const Type& type, const parquet::ColumnDescriptor& leaf);
  /// `leaf` must outlive the result. The `properties` say whether the chunk gets a dictionary and a
  /// Bloom filter.
  static std::unique_ptr<ChunkEncoder> Make(
      const parquet::ColumnDescriptor& leaf,
      const std::shared_ptr<parquet::WriterProperties>& properties);
  virtual ~ChunkEncoder() = default;

  virtual void Add(const Column& values) = 0;
  /// At least one row must have been added.
  virtual EncodedChunk Finish() = 0;
};

}  // namespace tammar::internal

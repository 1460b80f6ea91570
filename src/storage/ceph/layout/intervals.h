// Parquet's own intervals lack signs and nanoseconds, so an object holds an interval's 16 bytes.
// Nothing else has that type: the engine's blobs are never of a fixed size.
#pragma once

#include "storage/reader.h"

namespace tammar::internal::storage {

/// `schema` with bytes in place of intervals, at any depth.
ArrowSchema HideIntervals(const arrow::Schema& schema);
/// The reverse.
ArrowSchema RestoreIntervals(const arrow::Schema& schema);

/// The same bytes with the types that `schema` has for its columns' names.
ArrowBatch ViewAs(const arrow::RecordBatch& batch, const arrow::Schema& schema);

}  // namespace tammar::internal::storage

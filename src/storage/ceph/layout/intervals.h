// Stores intervals in objects. Parquet's own interval type lacks signs and nanoseconds, so an
// object holds each interval as 16 fixed-size bytes. That is unambiguous, because the engine's
// blobs never have a fixed size.
#pragma once

#include "storage/stream.h"

namespace tammar::internal::storage {

/// Returns `schema` with fixed-size bytes in place of its intervals, at any depth.
ArrowSchema HideIntervals(const arrow::Schema& schema);
/// Undoes HideIntervals.
ArrowSchema RestoreIntervals(const arrow::Schema& schema);

/// Reinterprets `batch`, without a copy, in the schema that HideIntervals has made of its own.
ArrowBatch ViewAs(const arrow::RecordBatch& batch, const ArrowSchema& hidden);
/// Converts a column that has blobs in place of its intervals back to `type`.
Column WithIntervals(const Column& blobs, const Type& type);

}  // namespace tammar::internal::storage

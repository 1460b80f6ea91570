// Snappy's raw format. Decompression is most of a scan's time, and this is faster than Arrow's.
#pragma once

#include "io/parquet/bytes.h"

namespace tammar::internal::pq {

/// Throws a data error unless `input` is one whole, valid stream. If that is a single literal, the
/// result is a part of `input`.
Bytes SnappyDecompress(Bytes input);

}  // namespace tammar::internal::pq

// Decodes DELTA_BINARY_PACKED. Arrow's decoder is not used because it refuses DuckDB's pages of
// 32-bit integers in which a difference takes 33 bits.
#pragma once

#include "io/parquet/bytes.h"

namespace tammar::internal::pq {

/// Converts a page of integers of `width` bytes, 4 or 8, to the PLAIN encoding. Throws a data error
/// if the page is damaged or holds more than `most_values` values.
Bytes DeltasToPlain(Bytes page, size_t width, size_t most_values);

}  // namespace tammar::internal::pq

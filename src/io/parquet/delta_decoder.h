// The encoding DELTA_BINARY_PACKED. Arrow's decoder refuses DuckDB's pages of 32-bit integers where
// a difference takes 33 bits.
#pragma once

#include "io/parquet/bytes.h"

namespace tammar::internal::pq {

/// A page's integers of `width` bytes, 4 or 8, in the PLAIN encoding. Throws a data error if the
/// page is damaged or holds more than `most_values`.
Bytes DeltasToPlain(Bytes page, size_t width, size_t most_values);

}  // namespace tammar::internal::pq

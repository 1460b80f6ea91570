// Decompresses Snappy's raw format. Arrow has a codec for it, but decompression is most of a scan's
// time, and on pages of numbers the vectorized decoders of snappy_pairs.h and snappy_list.h are
// faster. The tests and the fuzzer compare the two.
#pragma once

#include "io/parquet/bytes.h"

namespace tammar::internal::pq {

/// Throws a data error unless `input` is one whole, valid stream. If that is a single literal, the
/// result points into `input`.
Bytes SnappyDecompress(Bytes input);

}  // namespace tammar::internal::pq

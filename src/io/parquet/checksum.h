#pragma once

#include <cstddef>
#include <cstdint>

namespace tammar::internal::pq {

/// Computes the CRC-32 that gzip and Parquet use. Spark gives every page one. Arrow's routine alone
/// takes nearly as long as decoding a page of numbers, so on x86 most of the bytes are first folded
/// by carry-less multiplication.
uint32_t PageChecksum(const uint8_t* bytes, size_t size);

}  // namespace tammar::internal::pq

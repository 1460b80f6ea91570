#include "io/parquet/checksum.h"

#include <arrow/util/crc32.h>

#include "core/cpu.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace tammar::internal::pq {
namespace {

#ifdef __x86_64__
constexpr size_t kFoldLanes = 4;
constexpr size_t kFoldBytes = kFoldLanes * sizeof(__m128i);

// Returns x to the `power`, modulo the CRC's polynomial. As in the checksum itself, higher powers
// are in lower bits. The final shift makes up for the bit that a product of two such numbers loses.
constexpr int64_t FoldFactor(size_t power) {
  constexpr uint32_t kPolynomial = 0xEDB88320;
  uint32_t remainder = 0x80000000;
  for (size_t i = 0; i < power; ++i) remainder = remainder >> 1 ^ (remainder & 1) * kPolynomial;
  return int64_t{remainder} << 1;
}

// A checksum is the remainder of the bytes, taken as a polynomial. That stays the same if the first
// block is dropped, multiplied by the remainder of x to a block's bits, and added to the next. So
// all blocks fold into the last, and Arrow's routine does the rest.
[[gnu::target("pclmul")]] uint32_t FoldedChecksum(const uint8_t* bytes, size_t size) {
  // The halves of a lane lie 64 bits apart, and a product comes out 32 bits early.
  constexpr int64_t kForFirstHalf = FoldFactor(8 * kFoldBytes + 32);
  constexpr int64_t kForSecondHalf = FoldFactor(8 * kFoldBytes - 32);
  const __m128i factors = _mm_set_epi64x(kForSecondHalf, kForFirstHalf);
  const auto* next = reinterpret_cast<const __m128i*>(bytes);
  __m128i lanes[kFoldLanes];
  for (size_t lane = 0; lane < kFoldLanes; ++lane) lanes[lane] = _mm_loadu_si128(next + lane);
  next += kFoldLanes;
  // The checksum starts from all ones. They go in here, so Arrow is made to start from zero below.
  lanes[0] ^= _mm_cvtsi32_si128(-1);
  for (size_t block = 1; block < size / kFoldBytes; ++block) {
#pragma GCC unroll 4
    for (__m128i& lane : lanes) {
      lane = _mm_clmulepi64_si128(lane, factors, 0x00) ^ _mm_clmulepi64_si128(lane, factors, 0x11) ^
             _mm_loadu_si128(next);
      ++next;
    }
  }
  const uint32_t of_blocks = arrow::internal::crc32(UINT32_MAX, lanes, kFoldBytes);
  return arrow::internal::crc32(of_blocks, next, size % kFoldBytes);
}
#endif

}  // namespace

uint32_t PageChecksum(const uint8_t* bytes, size_t size) {
#ifdef __x86_64__
  // Every processor with AVX2 also multiplies without carries.
  if (size >= kFoldBytes && UseAvx2()) return FoldedChecksum(bytes, size);
#endif
  return arrow::internal::crc32(0, bytes, size);
}

}  // namespace tammar::internal::pq

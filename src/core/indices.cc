#include "core/indices.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "core/cpu.h"
#include "core/vector.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace tammar::internal {
namespace {

size_t MaskToRowsPortable(const uint8_t* mask, size_t first, size_t size, uint32_t* out) {
  size_t count = 0;
  for (size_t i = first; i < size; ++i) {
    out[count] = static_cast<uint32_t>(i);
    count += mask[i];
  }
  return count;
}

#ifdef __x86_64__
// Entry b lists the positions of the set bits of b, one in each byte, lowest first.
constexpr auto kBitPositions = [] {
  std::array<uint64_t, 256> table{};
  for (unsigned bits = 0; bits < table.size(); ++bits) {
    for (int bit = 7; bit >= 0; --bit) {
      if ((bits >> bit & 1) != 0) table[bits] = table[bits] << 8 | bit;
    }
  }
  return table;
}();

TAMMAR_AVX2 size_t MaskToRowsAvx2(const uint8_t* mask, size_t size, uint32_t* out) {
  size_t count = 0;
  size_t i = 0;
  for (; i + 32 <= size; i += 32) {
    const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(mask + i));
    const auto bits = static_cast<uint32_t>(_mm256_movemask_epi8(_mm256_slli_epi16(bytes, 7)));
    if (bits == 0) continue;
#pragma GCC unroll 4
    for (size_t offset = 0; offset < 32; offset += 8) {
      const uint32_t eight = bits >> offset & 0xFF;
      const __m128i positions = _mm_cvtsi64_si128(static_cast<int64_t>(kBitPositions[eight]));
      const __m256i base = _mm256_set1_epi32(static_cast<int>(i + offset));
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(out + count),
                          _mm256_add_epi32(_mm256_cvtepu8_epi32(positions), base));
      count += std::popcount(eight);
    }
  }
  return count + MaskToRowsPortable(mask, i, size, out + count);
}
#endif

}  // namespace

size_t MaskToRows(const uint8_t* mask, size_t size, uint32_t* out) {
#ifdef __x86_64__
  if (UseAvx2()) return MaskToRowsAvx2(mask, size, out);
#endif
  return MaskToRowsPortable(mask, 0, size, out);
}

std::shared_ptr<Indices> Indices::Copy(std::span<const uint32_t> rows) {
  auto indices = Make(rows.size());
  std::ranges::copy(rows, indices->data());
  return indices;
}

std::shared_ptr<Indices> Indices::Sequence(size_t first, size_t size) {
  auto indices = Make(size);
  std::iota(indices->data(), indices->data() + size, static_cast<uint32_t>(first));
  return indices;
}

std::shared_ptr<Indices> Indices::FromMask(const uint8_t* mask, size_t size) {
  auto indices = Make(size);
  indices->Truncate(MaskToRows(mask, size, indices->data()));
  return indices;
}

std::shared_ptr<Indices> Indices::Take(std::span<const uint32_t> rows) const {
  auto indices = Make(rows.size());
  GatherValues(Layout::kInt32, data(), rows.data(), rows.size(), indices->data());
  return indices;
}

}  // namespace tammar::internal

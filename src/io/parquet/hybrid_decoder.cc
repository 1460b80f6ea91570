#include "io/parquet/hybrid_decoder.h"

#include <algorithm>
#include <array>

#include "core/cpu.h"
#include "core/string_view.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace tammar::internal::pq {
namespace {

[[noreturn]] void FailBadRun() { Fail(Fault::kData, "a page's run of packed values is damaged"); }

uint32_t LowBits(unsigned width) { return static_cast<uint32_t>((uint64_t{1} << width) - 1); }

uint32_t BitsAt(const uint8_t* packed, size_t bit, uint32_t mask) {
  return static_cast<uint32_t>(Load<uint64_t>(packed + bit / 8) >> bit % 8) & mask;
}

#ifdef __x86_64__
// The widest values that lie within four bytes wherever they start.
constexpr unsigned kWidestVectorized = 25;

// Eight values take `width` bytes, so one shuffle and one shift serve every group of eight.
TAMMAR_AVX2 void UnpackAvx2(const uint8_t* packed, size_t bit, unsigned width, size_t count,
                            uint32_t* out) {
  packed += bit / 8;
  const int low_phase = static_cast<int>(bit % 8);
  const int high_bit = low_phase + 4 * static_cast<int>(width);
  const __m128i steps =
      _mm_mullo_epi16(_mm_setr_epi32(0, 1, 2, 3), _mm_set1_epi32(static_cast<int>(width)));
  const __m256i bits = _mm256_setr_m128i(_mm_add_epi32(steps, _mm_set1_epi32(low_phase)),
                                         _mm_add_epi32(steps, _mm_set1_epi32(high_bit % 8)));
  const __m256i shuffle = _mm256_add_epi32(
      _mm256_mullo_epi32(_mm256_srli_epi32(bits, 3), _mm256_set1_epi32(0x01010101)),
      _mm256_set1_epi32(0x03020100));
  const __m256i shifts = _mm256_and_si256(bits, _mm256_set1_epi32(7));
  const __m256i mask = _mm256_set1_epi32(static_cast<int>(LowBits(width)));
  const size_t high_byte = high_bit / 8;
#pragma GCC unroll 2
  for (size_t i = 0; i < count; i += 8, packed += width) {
    const __m256i bytes = _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(packed + high_byte),
                                              reinterpret_cast<const __m128i*>(packed));
    const __m256i values = _mm256_srlv_epi32(_mm256_shuffle_epi8(bytes, shuffle), shifts);
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out + i), _mm256_and_si256(values, mask));
  }
}
#endif

void Unpack(const uint8_t* packed, size_t bit, unsigned width, size_t count, uint32_t* out) {
#ifdef __x86_64__
  if (width <= kWidestVectorized && UseAvx2()) return UnpackAvx2(packed, bit, width, count, out);
#endif
  const uint32_t mask = LowBits(width);
  for (size_t i = 0; i < count; ++i) out[i] = BitsAt(packed, bit + i * width, mask);
}

// Writes whole groups of 16 values, so it may write into the padding. Most runs need one group.
void Fill(uint32_t value, size_t count, uint32_t* out) {
  for (size_t i = 0; i < count; i += 16) std::fill_n(out + i, 16, value);
}

}  // namespace

HybridDecoder::HybridDecoder(Bytes runs, unsigned bit_width)
    : rest_(std::move(runs)), width_(bit_width) {
  if (width_ > 32) FailBadRun();
}

HybridDecoder HybridDecoder::OfBits(const Bytes& bits) {
  HybridDecoder decoder({bits.owner}, 1);
  decoder.packed_ = bits.data;
  decoder.run_end_ = bits.size * 8;
  return decoder;
}

// A run begins with a varint. If that is odd, the rest of it counts bit-packed groups of eight
// values. If it is even, the rest says how often the one value that follows is repeated.
inline void HybridDecoder::SeekRun(size_t position) {
  while (position >= run_end_) {
    uint32_t header = 0;
    const size_t header_bytes = ParseVarint(rest_.data, rest_.size, header);
    if (header_bytes == 0) FailBadRun();
    rest_.data += header_bytes;
    rest_.size -= header_bytes;
    size_t count = header / 2;
    size_t bytes = (width_ + 7) / 8;
    if (header % 2 == 1) {
      packed_ = rest_.data;
      bytes = count * width_;
      count *= 8;
      // Some writers leave out the end of the last group.
      if (bytes > rest_.size) {
        bytes = rest_.size;
        count = bytes * 8 / width_;
      }
    } else {
      if (bytes > rest_.size) FailBadRun();
      packed_ = nullptr;
      repeated_ = Load<uint32_t>(rest_.data) & LowBits(8 * bytes);
      if (repeated_ > LowBits(width_)) FailBadRun();
    }
    rest_.data += bytes;
    rest_.size -= bytes;
    run_first_ = run_end_;
    run_end_ += count;
  }
}

bool HybridDecoder::StartsWithRun(uint32_t value, size_t count) {
  SeekRun(0);
  return packed_ == nullptr && repeated_ == value && run_end_ >= count;
}

void HybridDecoder::ReadRange(size_t first, size_t count, uint32_t* out) {
  for (const size_t end = first + count; first < end;) {
    SeekRun(first);
    const size_t in_run = std::min(end, run_end_) - first;
    if (packed_ != nullptr) {
      Unpack(packed_, (first - run_first_) * width_, width_, in_run, out);
    } else {
      Fill(repeated_, in_run, out);
    }
    first += in_run;
    out += in_run;
  }
}

void HybridDecoder::MarkEqual(size_t first, size_t count, uint32_t value, uint64_t* bits) {
  // A load of eight bytes holds this many bits wherever they start.
  constexpr size_t kStep = 56;
  std::fill_n(bits, count / 64 + 2, 0);
  for (size_t done = 0; done < count;) {
    const size_t position = first + done;
    SeekRun(position);
    const size_t size = std::min({kStep, count - done, run_end_ - position});
    const size_t in_run = position - run_first_;
    uint64_t marks = 0;
    if (packed_ == nullptr) {
      marks = repeated_ == value ? UINT64_MAX : 0;
    } else if (width_ == 1 && value == 1) {
      marks = Load<uint64_t>(packed_ + in_run / 8) >> in_run % 8;
    } else {
      for (size_t i = 0; i < size; ++i) {
        const bool is_equal = BitsAt(packed_, (in_run + i) * width_, LowBits(width_)) == value;
        marks |= uint64_t{is_equal} << i;
      }
    }
    marks &= (uint64_t{1} << size) - 1;
    bits[done / 64] |= marks << done % 64;
    // A single shift would be by 64 bits at the start of a word, which is undefined.
    bits[done / 64 + 1] |= marks >> 1 >> (63 - done % 64);
    done += size;
  }
}

void HybridDecoder::ReadSparse(const Selection& selection, uint32_t* out) {
  const auto [first, offsets, size] = selection;
  const size_t width = width_;
  const uint32_t mask = LowBits(width);
  for (size_t i = 0; i < size;) {
    SeekRun(first + offsets[i]);
    const size_t end = run_end_ - first;
    const size_t shift = first - run_first_;
    if (const uint8_t* packed = packed_) {
      for (; i < size && offsets[i] < end; ++i) {
        out[i] = BitsAt(packed, (shift + offsets[i]) * width, mask);
      }
    } else {
      for (; i < size && offsets[i] < end; ++i) out[i] = repeated_;
    }
  }
}

void HybridDecoder::Read(const Selection& selection, uint32_t* out) {
  if (selection.offsets == nullptr) return ReadRange(selection.first, selection.size, out);
  // Unpacking all values costs about as much as extracting every fourth.
  if (selection.size == 0 || selection.back() - selection[0] >= 4 * selection.size) {
    return ReadSparse(selection, out);
  }
  constexpr size_t kBlock = 2048;
  alignas(64) std::array<uint32_t, kBlock + Buffer::kPadding / sizeof(uint32_t)> block;
  const uint32_t* const end = selection.offsets + selection.size;
  for (const uint32_t* next = selection.offsets; next < end;) {
    const size_t low = *next;
    const uint32_t* stop = std::lower_bound(next, end, low + kBlock);
    ReadRange(selection.first + low, stop[-1] - low + 1, block.data());
#pragma GCC unroll 4
    for (; next < stop; ++next, ++out) *out = block[*next - low];
  }
}

}  // namespace tammar::internal::pq

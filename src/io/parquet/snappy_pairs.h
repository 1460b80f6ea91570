// Decodes Snappy's elements in pairs: a short literal, which may be absent, and the copy after it.
// A column of numbers compresses to about one pair a value.
//
// Where an element begins depends on all those before it. So vector instructions first parse a
// pair at every byte of a block, whether or not one begins there, and the serial part is left with
// a few look-ups and one store for each pair.
#pragma once

#ifdef __x86_64__
#include <immintrin.h>

#include <array>

#include "core/cpu.h"
#include "core/string_view.h"

namespace tammar::internal::pq {

inline constexpr size_t kPairLanes = 32;
inline constexpr size_t kMaxPairBytes = 1024;

/// The parsed pairs of one block. A pair yields at most 32 bytes, and does not copy its own output.
/// With `kRuns`, which is slower, it may do so. It then yields up to 16 bytes, or up to 64 if they
/// repeat every 16, which is how sorted keys compress.
template <bool kRuns>
class SnappyPairs {
 public:
  /// `bytes` is a multiple of kPairLanes, at most kMaxPairBytes. Reads kPairLanes bytes more.
  TAMMAR_AVX2 SnappyPairs(const uint8_t* block, size_t bytes) : block_(block) {
    for (size_t i = 0; i < bytes; i += kPairLanes) Parse(i);
    Store(&step_[bytes], Lanes{});
  }

  /// Moves `in`, which lies in the block, and `out` on until the block ends or an element is not
  /// part of a valid pair. May read and write 64 bytes past the new `out`.
  TAMMAR_AVX2 void Decode(const uint8_t*& in, uint8_t*& out, const uint8_t* out_begin) const {
    const uint8_t* const block = block_;
    size_t at = in - block;
    size_t size = out - out_begin;
    uint8_t* const output = out - size;
    while (step_[at] != 0) {
      size_t from = 0;
      const bool is_before_output = __builtin_sub_overflow(size, offset_[at], &from);
      if (is_before_output) break;
      const size_t step = step_[at];
      const size_t length = length_[at];
      const uint8_t* const literal = block + at + 1;
      const uint8_t* const mask = &kFirstBytes[literal_mask_[at]];
      if constexpr (kRuns) {
        const auto copy = Load<__m128i>(output + from);
        const __m128i bytes = copy ^ ((copy ^ Load<__m128i>(literal)) & Load<__m128i>(mask));
        const auto pattern = Load<__m128i>(&kPatterns[16 * std::min<size_t>(offset_[at], 16)]);
        const __m256i run = _mm256_broadcastsi128_si256(_mm_shuffle_epi8(bytes, pattern));
        Store(output + size, run);
        Store(output + size + sizeof run, run);
      } else {
        const Lanes copy = LoadLanes(output + from);
        Store(output + size, copy ^ ((copy ^ LoadLanes(literal)) & LoadLanes(mask)));
      }
      size += length;
      at += step;
    }
    in = block + at;
    out = output + size;
  }

 private:
  using Lanes = uint8_t __attribute__((vector_size(kPairLanes)));
  using SignedLanes = int8_t __attribute__((vector_size(kPairLanes)));

  // A load from position 16 - n gives n bytes of ones, followed by zeros.
  static constexpr std::array<uint64_t, 6> kOnesThenZeros = {~0ULL, ~0ULL};
  alignas(64) static constexpr auto kFirstBytes =
      std::bit_cast<std::array<uint8_t, 48>>(kOnesThenZeros);
  // Row n is the shuffle that repeats the first n bytes.
  alignas(16) static constexpr auto kPatterns = [] {
    std::array<uint8_t, 17 * 16> patterns{};
    for (size_t i = 16; i < patterns.size(); ++i) patterns[i] = i % 16 % (i / 16);
    return patterns;
  }();

  template <class T>
  TAMMAR_AVX2 static void Store(void* to, const T& value) {
    std::memcpy(to, &value, sizeof value);
  }

  TAMMAR_AVX2 static Lanes LoadLanes(const uint8_t* from) {
    return Lanes(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)));
  }

  // Each half of the result is taken from the 16 bytes of the same half of `bytes`.
  TAMMAR_AVX2 static Lanes Shuffle(const uint8_t* bytes, Lanes indices) {
    return Lanes(_mm256_shuffle_epi8(__m256i(LoadLanes(bytes)), __m256i(indices)));
  }

  TAMMAR_AVX2 void Parse(size_t first) {
    const uint8_t* const in = block_ + first;
    constexpr Lanes kPlace = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
                              0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const Lanes head = LoadLanes(in);
    // A literal of over 16 bytes is taken for the copy's tag, which then rules the pair out.
    const auto has_literal = Lanes((head & 0xC3) == 0);
    const Lanes literal = ((head >> 2) + 1) & has_literal;
    const Lanes skipped = literal - has_literal;
    // A shuffle gives 0 for an index whose top bit is set.
    const Lanes near = kPlace + skipped + 0x70;
    const Lanes far = kPlace + skipped - 16;
    const Lanes tag = Shuffle(in, near) | Shuffle(in + 16, far);
    const Lanes low = Shuffle(in + 1, near) | Shuffle(in + 17, far);
    const Lanes third = Shuffle(in + 2, near) | Shuffle(in + 18, far);
    const Lanes kind = tag & 3;
    const Lanes high = kind == 1 ? tag >> 5 : third;
    const Lanes length = literal + (kind == 1 ? (tag >> 2 & 7) + 4 : (tag >> 2) + 1);

    auto fits = SignedLanes(length) < int8_t{kRuns ? 17 : 33};
    if constexpr (kRuns) {
      const auto repeats = (high == 0) & ((low & (low - 1)) == 0) & (low <= 16);
      fits |= repeats & (SignedLanes(length) < 65);
      fits &= (high != 0) | ((low >= literal) & (low != 0));
    } else {
      fits &= (high != 0) | (low >= length);
    }
    // The shuffles do not reach the tag behind a literal of 16 bytes.
    fits &= (SignedLanes(literal) < 16) & ((kind == 1) | (kind == 2));
    Store(&step_[first], (skipped + kind + 1) & Lanes(fits));
    Store(&literal_mask_[first], 16 - literal);
    Store(&length_[first], length);
    auto* offsets = reinterpret_cast<__m128i*>(&offset_[first]);
    _mm256_storeu2_m128i(offsets + 2, offsets, _mm256_unpacklo_epi8(__m256i(low), __m256i(high)));
    _mm256_storeu2_m128i(offsets + 3, offsets + 1,
                         _mm256_unpackhi_epi8(__m256i(low), __m256i(high)));
  }

  // For each byte of the block, these describe the pair that would begin there: the size of its
  // input (0 if it is no pair), its position in kFirstBytes, the size of its output, and its copy's
  // offset.
  alignas(32) std::array<uint8_t, kMaxPairBytes + kPairLanes> step_;
  std::array<uint8_t, kMaxPairBytes> literal_mask_;
  std::array<uint8_t, kMaxPairBytes> length_;
  std::array<uint16_t, kMaxPairBytes> offset_;
  const uint8_t* block_;
};

}  // namespace tammar::internal::pq
#endif

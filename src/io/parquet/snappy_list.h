// Lists a block of Snappy's elements with AVX-512, as the pairs of snappy_pairs.h.
//
// Each byte of a 64-byte window is parsed as if an element began there, which tells where the next
// would begin. Applying that table to itself gives jumps over 2, 4, 8 and 16 elements, and with
// those, five permutations find all true beginnings. So no element waits for the one before it.
#pragma once

#ifdef __x86_64__
#include <immintrin.h>

#include <array>
#include <numeric>

#include "core/cpu.h"

namespace tammar::internal::pq {

/// The parsed elements of one block. A pair yields at most kWidth bytes, and does not copy its own
/// output.
class SnappyList {
 public:
  static constexpr uint8_t kWidth = 32;
  static constexpr uint8_t kWindow = 64;
  static constexpr size_t kMaxBytes = 1024;

  /// Lists the elements that begin in `bytes`, and stops before a literal of over 60 bytes.
  /// `bytes` is a multiple of kWindow, at most kMaxBytes. Reads kWindow bytes more.
  TAMMAR_AVX512 __attribute__((flatten)) SnappyList(const uint8_t* block, size_t bytes)
      : block_(block) {
    // The work is done in passes, since the processor overlaps the windows only if each has a short
    // chain of dependent steps.
    std::array<Window, kMaxBytes / kWindow> windows;
    const size_t count = bytes / kWindow;
    for (size_t i = 0; i < count; ++i) Parse(block + i * kWindow, windows[i]);
    for (size_t i = 0; i < count; ++i) FindJumps(windows[i]);
    size_t listed = 0;
    size_t end = 0;
    for (size_t i = 0; i < count && end >= i * kWindow; ++i) {
      const size_t entry = end - i * kWindow;
      const uint8_t last = windows[i].jumps.back()[entry];
      const uint8_t after = windows[i].after[last];
      listed += List(windows[i], i * kWindow, entry, last, listed);
      if (after == last) --listed;  // A long literal is left to the caller.
      end = i * kWindow + after;
    }
    count_ = listed;
    end_ = end;
  }

  /// Where the first element that is not listed begins.
  const uint8_t* end() const { return block_ + end_; }

  /// Appends the elements to the `size` bytes of `output`, and returns the new size. Those that are
  /// no valid pair go to `size = decode_others(begin, end, size)`. May read and write kWidth bytes
  /// past the new size.
  template <class DecodeOthers>
  TAMMAR_AVX512 size_t Decode(uint8_t* output, size_t size, DecodeOthers decode_others) const {
    const uint8_t* const block = block_;
#pragma GCC unroll 2
    for (size_t i = 0, count = count_; i < count; ++i) {
      size_t from = 0;
      const bool is_before_output = __builtin_sub_overflow(size, offset_[i], &from);
      if (length_[i] == 0 || is_before_output) [[unlikely]] {
        size =
            decode_others(block + place_[i], i + 1 < count ? block + place_[i + 1] : end(), size);
        continue;
      }
      const size_t length = length_[i];
      const __m256i copy = _mm256_loadu_epi8(output + from);
      const __m256i literal = _mm256_loadu_epi8(block + place_[i] + 1);
      _mm256_storeu_epi8(output + size, _mm256_mask_blend_epi8(literal_mask_[i], copy, literal));
      size += length;
    }
    return size;
  }

 private:
  using Lanes = uint8_t __attribute__((vector_size(kWindow)));
  using Words = uint16_t __attribute__((vector_size(kWindow)));

  // For each byte, the element or pair that would begin there.
  struct Window {
    Lanes length;  // The size of a pair's output, or 0 for an element that is no pair.
    Lanes literal;
    Lanes offset_low;
    Lanes offset_high;
    Lanes after;                 // Where the next begins. A long literal has its own place here.
    std::array<Lanes, 6> jumps;  // Over 1, 2, 4 ... 32 elements, but not past the window's last.
  };

  // An element has at least two bytes, and List writes a whole window's worth.
  static constexpr size_t kCapacity = (kMaxBytes + kWindow) / 2;
  static constexpr auto kPlaces = [] {
    std::array<uint8_t, kWindow> places{};
    std::iota(places.begin(), places.end(), 0);
    return places;
  }();

  TAMMAR_AVX512 static Lanes Read(const uint8_t* bytes) { return Lanes(_mm512_loadu_si512(bytes)); }
  TAMMAR_AVX512 static Lanes Permute(Lanes table, Lanes places) {
    return Lanes(_mm512_maskz_permutexvar_epi8(~uint64_t{0}, __m512i(places), __m512i(table)));
  }
  // As Permute for the first 32 places, with each result widened to 16 bits.
  TAMMAR_AVX512 static Words PermuteWords(Lanes table, Words places) {
    constexpr uint64_t kLowBytes = 0x5555555555555555;
    return Words(_mm512_maskz_permutexvar_epi8(kLowBytes, __m512i(places), __m512i(table)));
  }

  TAMMAR_AVX512 static void Parse(const uint8_t* in, Window& window) {
    const Lanes place = Read(kPlaces.data());
    const Lanes head = Read(in);
    const auto ahead = [head, next = Read(in + kWindow)](Lanes at) TAMMAR_AVX512 {
      return Lanes(_mm512_permutex2var_epi8(__m512i(head), __m512i(at), __m512i(next)));
    };
    // A literal of over 16 bytes is taken for the copy's tag, which then rules the pair out.
    const Lanes own_length = (head >> 2) + 1;
    const Lanes literal = (head & 0xC3) == 0 ? own_length : 0;
    const Lanes copy = (head & 0xC3) == 0 ? place + own_length + 1 : place;
    const Lanes tag = ahead(copy);
    const Lanes kind = tag & 3;
    const Lanes low = ahead(copy + 1);
    const Lanes high = kind == 1 ? tag >> 5 : ahead(copy + 2);
    const Lanes length = literal + (kind == 1 ? (tag >> 2 & 7) + 4 : (tag >> 2) + 1);
    const Lanes widest = Lanes{} + kWidth;
    const Lanes reach = high == 0 ? (low < widest ? low : widest) : widest;
    const Lanes paired = kind - 1 < 2 ? (length <= reach ? length : 0) : 0;

    const Lanes own_kind = head & 3;
    const Lanes own_bytes = own_kind == 0 ? (own_length <= 60 ? own_length + 1 : 0)
                                          : (own_kind == 3 ? own_kind + 2 : own_kind + 1);
    window.length = paired;
    window.literal = literal;
    window.offset_low = low;
    window.offset_high = high;
    window.after = paired != 0 ? copy + kind + 1 : place + own_bytes;
  }

  TAMMAR_AVX512 static void FindJumps(Window& window) {
    Lanes jump = window.after < kWindow ? window.after : Read(kPlaces.data());
#pragma GCC unroll 6
    for (Lanes& each : window.jumps) {
      each = jump;
      jump = Permute(jump, jump);
    }
  }

  // Appends the elements from `entry` to `last` to the lists at position `at`, and returns their
  // number.
  TAMMAR_AVX512 size_t List(const Window& window, size_t first, size_t entry, uint8_t last,
                            size_t at) {
    // Word n makes the jumps that the bits of n name.
    constexpr std::array<uint64_t, 5> kLowBytesByBit = {0x4444444444444444, 0x5050505050505050,
                                                        0x5500550055005500, 0x5555000055550000,
                                                        0x5555555500000000};
    __m512i places = _mm512_set1_epi16(static_cast<int16_t>(entry));
#pragma GCC unroll 5
    for (size_t bit = 0; bit < kLowBytesByBit.size(); ++bit) {
      places = _mm512_mask_permutexvar_epi8(places, kLowBytesByBit[bit], places,
                                            __m512i(window.jumps[bit]));
    }
    const auto begins = Words(places);
    const auto store = [at](auto& list, Words words)
                           TAMMAR_AVX512 { _mm512_storeu_si512(&list[at], __m512i(words)); };
    store(place_, begins + static_cast<uint16_t>(first));
    store(length_, PermuteWords(window.length, begins));
    store(offset_,
          PermuteWords(window.offset_low, begins) | PermuteWords(window.offset_high, begins) << 8);
    store(literal_mask_, ~Words(_mm512_sllv_epi16(_mm512_set1_epi16(-1),
                                                  __m512i(PermuteWords(window.literal, begins)))));
    return 1 + std::popcount(_mm512_cmpneq_epi16_mask(places, _mm512_set1_epi16(last)));
  }

  const uint8_t* block_;
  size_t count_;
  size_t end_;
  std::array<uint16_t, kCapacity> place_;
  std::array<uint16_t, kCapacity> length_;
  std::array<uint16_t, kCapacity> offset_;
  std::array<uint16_t, kCapacity> literal_mask_;
};

}  // namespace tammar::internal::pq
#endif

#include "expr/text_search.h"

#include "core/cpu.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace tammar::internal {
namespace {

// Tests 64 places at once for three of the needle's bytes.
TAMMAR_AVX2 size_t FindInLongText(Text text, Text needle) {
  size_t at = 0;
#ifdef __x86_64__
  constexpr size_t kHalf = 32;
  const size_t middle = needle.size() / 2;
  const size_t last = needle.size() - 1;
  const __m256i front = _mm256_set1_epi8(needle[0]);
  const __m256i centre = _mm256_set1_epi8(needle[middle]);
  const __m256i back = _mm256_set1_epi8(needle[last]);
  for (; at + last + 2 * kHalf <= text.size(); at += 2 * kHalf) {
    uint64_t places = 0;
    for (const size_t half : {size_t{0}, kHalf}) {
      const char* block = text.data() + at + half;
      const __m256i a = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(block));
      const __m256i b = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(block + middle));
      const __m256i c = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(block + last));
      const __m256i all =
          _mm256_cmpeq_epi8(a, front) & _mm256_cmpeq_epi8(b, centre) & _mm256_cmpeq_epi8(c, back);
      places |= uint64_t{static_cast<uint32_t>(_mm256_movemask_epi8(all))} << half;
    }
    for (; places != 0; places &= places - 1) {
      const size_t place = at + std::countr_zero(places);
      if (std::memcmp(text.data() + place, needle.data(), needle.size()) == 0) return place;
    }
  }
#endif
  const size_t place = FindText(text.substr(at), needle);
  return place == Text::npos ? place : at + place;
}

// Searches strings that lie almost end to end in memory as one long text, and maps each match back
// to its string. None of them may be inline.
void FindInRun(std::span<const StringView> run, Text needle, uint8_t* found) {
  const auto end_of = [&](size_t i) { return run[i].data() + run[i].size(); };
  const char* const end = end_of(run.size() - 1);
  for (size_t i = 0; i < run.size();) {
    const Text rest(run[i].data(), end);
    const size_t at = UseAvx2() ? FindInLongText(rest, needle) : FindText(rest, needle);
    if (at == Text::npos) return;
    const char* match = rest.data() + at;
    while (end_of(i) < match + needle.size()) ++i;
    // A match that begins before the string spans a border, and says nothing about it.
    if (match < run[i].data()) continue;
    found[i] = 1;
    ++i;
  }
}

}  // namespace

void FindInEach(std::span<const StringView> strings, Text needle, uint8_t* found) {
  // Parquet puts a 4-byte length between strings. Separate buffers are always further apart.
  constexpr uint64_t kWidestGap = 4;
  std::memset(found, needle.empty(), strings.size());
  for (size_t first = 0, end = 0; first < strings.size() && !needle.empty(); first = end) {
    for (end = first + 1; end < strings.size(); ++end) {
      const StringView& before = strings[end - 1];
      const uint64_t gap = strings[end].tail() - before.tail() - before.size();
      if (before.is_inline() || strings[end].is_inline() || gap > kWidestGap) break;
    }
    if (end - first > 1) {
      FindInRun(strings.subspan(first, end - first), needle, found + first);
    } else {
      found[first] = FindText(strings[first].view(), needle) != Text::npos;
    }
  }
}

}  // namespace tammar::internal

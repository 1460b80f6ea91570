// Searches and measures UTF-8 text. A character is a code point.
#pragma once

#include <string_view>

#include "core/string_heap.h"
#include "core/type.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace tammar::internal {

using Text = std::string_view;

inline bool StartsCharacter(char byte) { return (byte & 0xC0) != 0x80; }

/// Counts the bytes that are not continuation bytes (10xxxxxx), eight at a time.
inline int64_t CountCharacters(Text text) {
  constexpr uint64_t kLowBits = 0x0101010101010101;
  const auto continuations = [](uint64_t word) {
    return (word >> 7 & ~(word >> 6) & kLowBits) * kLowBits >> 56;
  };
  size_t count = text.size();
  if (text.size() < 8) {
    for (const char byte : text) count -= !StartsCharacter(byte);
    return count;
  }
  const size_t last = text.size() - 8;
  size_t at = 0;
  for (; at < last; at += 8) count -= continuations(Load<uint64_t>(&text[at]));
  return count - continuations(Load<uint64_t>(&text[last]) >> 8 * (at - last));
}

/// Returns the byte offset that lies `count` characters after the offset `from`, or the end of the
/// text.
inline size_t SkipCharacters(Text text, size_t from, int64_t count) {
  for (; count > 0 && from < text.size(); --count) {
    ++from;
    while (from < text.size() && !StartsCharacter(text[from])) ++from;
  }
  return from;
}

/// Returns the characters [first, last), counted from 0. Both may lie outside the text.
inline Text Characters(Text text, int64_t first, int64_t last) {
  first = std::max<int64_t>(first, 0);
  if (last <= first) return {};
  const size_t begin = SkipCharacters(text, 0, first);
  if (last >= static_cast<int64_t>(text.size())) return text.substr(begin);
  return text.substr(begin, SkipCharacters(text, begin, last - first) - begin);
}

/// Removes the first character of `text`, and returns it.
inline Text TakeCharacter(Text& text) {
  const Text character = text.substr(0, SkipCharacters(text, 0, 1));
  text.remove_prefix(character.size());
  return character;
}

/// The UTF-8 bytes of a valid code point.
inline std::string EncodeCharacter(uint32_t code) {
  if (code < 0x80) return {static_cast<char>(code)};
  const int size = code < 0x800 ? 2 : (code < 0x10000 ? 3 : 4);
  std::string bytes(size, 0);
  for (int i = size - 1; i > 0; --i) {
    bytes[i] = static_cast<char>(0x80 | (code & 0x3F));
    code >>= 6;
  }
  bytes[0] = static_cast<char>(0xFF00 >> size | code);
  return bytes;
}

/// Throws a resources error for a string that would be longer than a column can hold.
inline void CheckTextSize(Int128 bytes) {
  if (bytes > StringHeap::kMaxStringBytes) Fail(Fault::kResources, "a string would exceed 2 GiB");
}

/// Like std::string_view::find, but faster on short texts.
inline size_t FindText(Text text, Text needle) {
#ifdef __SSE2__
  // Tests 16 places at once for the needle's first and last byte.
  constexpr size_t kBlock = 16;
  if (!needle.empty() && text.size() >= needle.size() + kBlock - 1) {
    const size_t last_block = text.size() - needle.size() + 1 - kBlock;
    const __m128i front = _mm_set1_epi8(needle.front());
    const __m128i back = _mm_set1_epi8(needle.back());
    for (size_t at = 0;; at = std::min(at + kBlock, last_block)) {
      const char* block = text.data() + at;
      unsigned places = _mm_movemask_epi8(
          _mm_and_si128(_mm_cmpeq_epi8(Load<__m128i>(block), front),
                        _mm_cmpeq_epi8(Load<__m128i>(block + needle.size() - 1), back)));
      for (; places != 0; places &= places - 1) {
        const size_t place = std::countr_zero(places);
        if (std::memcmp(block + place, needle.data(), needle.size()) == 0) return at + place;
      }
      if (at == last_block) return Text::npos;
    }
  }
#endif
  return text.find(needle);
}

/// Appends the substrings between the separators, or each character if the separator is empty.
inline void SplitText(Text text, Text separator, std::vector<Text>& parts) {
  if (separator.empty()) {
    while (!text.empty()) parts.push_back(TakeCharacter(text));
    return;
  }
#ifdef __SSE2__
  // One test finds all the separators in 16 bytes.
  if (separator.size() == 1 && text.size() >= sizeof(__m128i)) {
    const __m128i wanted = _mm_set1_epi8(separator[0]);
    const char* part = text.data();
    for (size_t at = 0; at < text.size(); at += sizeof(__m128i)) {
      const size_t block = std::min(at, text.size() - sizeof(__m128i));
      unsigned places = _mm_movemask_epi8(_mm_cmpeq_epi8(Load<__m128i>(&text[block]), wanted));
      for (places >>= at - block; places != 0; places &= places - 1) {
        const char* const end = text.data() + at + std::countr_zero(places);
        parts.emplace_back(part, end);
        part = end + 1;
      }
    }
    parts.emplace_back(part, text.data() + text.size());
    return;
  }
#endif
  for (size_t at = FindText(text, separator); at != Text::npos; at = FindText(text, separator)) {
    parts.push_back(text.substr(0, at));
    text.remove_prefix(at + separator.size());
  }
  parts.push_back(text);
}

}  // namespace tammar::internal

#include "io/parquet/snappy.h"

#include <array>
#include <tuple>

#include "core/cpu.h"
#include "core/string_view.h"
#include "io/parquet/snappy_list.h"
#include "io/parquet/snappy_pairs.h"

namespace tammar::internal::pq {
namespace {

// A stream is a series of elements: literals, and copies of earlier output. The low two bits of an
// element's first byte, its tag, are 0 for a literal, or say how wide the copy's offset is.
constexpr size_t kStride = 16;
constexpr size_t kLongestShortLiteral = 60;
// A copy of 64 bytes takes 3.
constexpr size_t kMostExpansion = 22;

[[noreturn]] void FailDamaged() { Fail(Fault::kData, "a page's Snappy data is damaged"); }

// An element's offset is (the two bytes after the tag & mask) + base. Elements that one move of
// kStride bytes cannot produce get offset 0, and other literals their length, so that a single
// range check finds both the rare elements and the invalid ones.
struct TagTable {
  std::array<uint16_t, 256> mask{};
  std::array<uint16_t, 256> base{};
  std::array<uint8_t, 256> length{};
};

constexpr TagTable kTags = [] {
  TagTable table;
  for (unsigned tag = 0; tag < 256; ++tag) {
    const unsigned kind = tag & 3;
    const unsigned length = kind == 1 ? 4 + (tag >> 2 & 7) : 1 + (tag >> 2);
    table.length[tag] = length;
    if (length > kStride || kind == 3) continue;
    table.mask[tag] = (1U << 8 * kind) - 1;
    if (kind == 0) table.base[tag] = length;
    if (kind == 1) table.base[tag] = tag >> 5 << 8;
  }
  return table;
}();

// The ranges may overlap.
void MoveStride(uint8_t* to, const uint8_t* from) { std::memmove(to, from, kStride); }

struct Cursor {
  const uint8_t* in;
  uint8_t* out;
};

struct Limits {
  const uint8_t* in_end;
  const uint8_t* out_begin;
  const uint8_t* out_end;
};

// Reads the tag and length of the literal at `in`, and leaves `in` at its bytes.
size_t ReadLiteralLength(const uint8_t*& in) {
  const size_t length = kTags.length[*in++];
  if (length <= kLongestShortLiteral) return length;
  const size_t bytes = length - kLongestShortLiteral;
  return 1 + (Load<uint32_t>(std::exchange(in, in + bytes)) & ((uint64_t{1} << 8 * bytes) - 1));
}

[[gnu::noinline]] Cursor DecodeAnyElement(Cursor at, const Limits& limits) {
  const unsigned tag = *at.in;
  const unsigned kind = tag & 3;
  if (kind == 0) {
    const auto length = static_cast<ptrdiff_t>(ReadLiteralLength(at.in));
    if (length > limits.in_end - at.in || length > limits.out_end - at.out) FailDamaged();
    std::memcpy(at.out, at.in, length);
    return {at.in + length, at.out + length};
  }
  const size_t length = kTags.length[tag];
  const size_t offset_bytes = kind == 3 ? 4 : kind;
  size_t offset = Load<uint32_t>(at.in + 1) & ((uint64_t{1} << 8 * offset_bytes) - 1);
  if (kind == 1) offset += kTags.base[tag];
  if (offset == 0 || offset > static_cast<size_t>(at.out - limits.out_begin)) FailDamaged();
  // A copy has at most 64 bytes, so even one that starts at the last byte stays in the padding.
  const uint8_t* from = at.out - offset;
  if (offset >= kStride) {
    for (size_t i = 0; i < 64; i += kStride) MoveStride(at.out + i, from + i);
  } else {
    for (size_t i = 0; i < length; ++i) at.out[i] = from[i];
  }
  return {at.in + 1 + offset_bytes, at.out + length};
}

// Short literals and copies take the same instructions: they alternate too erratically to branch
// on. Decodes the elements that begin before `stop`.
Cursor DecodeElements(Cursor at, const uint8_t* stop, const Limits limits) {
  while (at.in < stop && at.out < limits.out_end) {
    const size_t tag = *at.in;
    const size_t length = kTags.length[tag];
    const size_t offset = (Load<uint16_t>(at.in + 1) & kTags.mask[tag]) + kTags.base[tag];
    if (offset < length || offset > static_cast<size_t>(at.out - limits.out_begin)) [[unlikely]] {
      at = DecodeAnyElement(at, limits);
      continue;
    }
    const size_t kind = tag & 3;
    const size_t if_literal = -static_cast<size_t>(kind == 0);
    const std::array<const uint8_t*, 2> sources = {at.out - offset, at.in + 1};
    MoveStride(at.out, sources[kind == 0]);
    at.out += length;
    at.in += 1 + kind + (((tag >> 2) + 1) & if_literal);
  }
  return at;
}

#ifdef __x86_64__
// Decodes the elements that begin in the next `bytes`. Returns how many were not part of a pair.
template <bool kRuns>
TAMMAR_AVX2 size_t DecodeBlock(Cursor& at, size_t bytes, const Limits& limits) {
  const SnappyPairs<kRuns> pairs(at.in, bytes);
  const uint8_t* const stop = at.in + bytes;
  for (size_t misfits = 0;; ++misfits) {
    pairs.Decode(at.in, at.out, limits.out_begin);
    if (at.in >= stop) return misfits;
    at = DecodeAnyElement(at, limits);
    if (at.in >= stop) return misfits;
  }
}

// As DecodeBlock, but it may decode up to a window more.
TAMMAR_AVX512 size_t DecodeListed(Cursor& at, size_t bytes, const Limits& limits) {
  constexpr size_t kWindow = SnappyList::kWindow;
  uint8_t* const output = at.out - (at.out - limits.out_begin);
  size_t misfits = 0;
  const auto decode_others = [&](const uint8_t* begin, const uint8_t* end, size_t size) {
    ++misfits;
    Cursor other{begin, output + size};
    while (other.in < end) other = DecodeAnyElement(other, limits);
    return static_cast<size_t>(other.out - output);
  };
  size_t reach = SnappyList::kMostBytes;
  for (const uint8_t* const stop = at.in + bytes; at.in < stop;) {
    reach = std::min(reach, (stop - at.in + kWindow - 1) / kWindow * kWindow);
    const uint8_t* const planned = at.in + reach;
    const SnappyList list(at.in, reach);
    at = {list.end(), output + list.Decode(output, at.out - output, decode_others)};
    reach *= 2;
    if (at.in >= planned) continue;
    // What was parsed behind a long literal is lost, and more of them are likely.
    at = DecodeAnyElement(at, limits);
    misfits += 8;
    reach = kWindow;
  }
  return misfits;
}

// Stops shortly before the end. Each stretch starts with the fastest way, and moves on to the next
// when too many elements do not fit.
Cursor DecodeInBlocks(Cursor at, const Limits& limits) {
  constexpr ptrdiff_t kStretch = 32 << 10;
  constexpr size_t kBytesPerMisfit = 40;
  constexpr ptrdiff_t kMargin = 2 * SnappyList::kWindow;
  static_assert(kMostPairBytes <= SnappyList::kMostBytes);
  const auto fastest = UseAvx512() ? DecodeListed : DecodeBlock<false>;
  int way = 0;
  for (const uint8_t* stretch = at.in;;) {
    // However much a block expands, it fits the output.
    const ptrdiff_t room =
        std::min(limits.in_end - at.in, (limits.out_end - at.out) / ptrdiff_t{kMostExpansion});
    if (room < kMargin + ptrdiff_t{kPairLanes}) return at;
    const size_t bytes = std::min(kMostPairBytes, (room - kMargin) / kPairLanes * kPairLanes);
    if (at.in - stretch > kStretch) std::tie(stretch, way) = std::pair(at.in, 0);
    if (way == 2) {
      at = DecodeElements(at, at.in + bytes, limits);
      continue;
    }
    const size_t misfits = (way == 0 ? fastest : DecodeBlock<true>)(at, bytes, limits);
    way += misfits * kBytesPerMisfit > bytes ? 1 : 0;
  }
}
#endif

void DecodeAll(Cursor at, const Limits& limits) {
#ifdef __x86_64__
  if (UseAvx2()) at = DecodeInBlocks(at, limits);
#endif
  at = DecodeElements(at, limits.in_end, limits);
  if (at.in != limits.in_end || at.out != limits.out_end) FailDamaged();
}

}  // namespace

Bytes SnappyDecompress(Bytes input) {
  const size_t size = input.TakeVarint();
  if (size > input.size * kMostExpansion) FailDamaged();
  const uint8_t* in_end = input.data + input.size;
  if (size > 0 && (*input.data & 3) == 0) {
    const uint8_t* text = input.data;
    if (ReadLiteralLength(text) == size && in_end - text == static_cast<ptrdiff_t>(size)) {
      return {std::move(input.owner), text, size};
    }
  }
  auto output = std::make_shared<Buffer>(size);
  auto* out = output->as<uint8_t>();
  DecodeAll({input.data, out}, {in_end, out, out + size});
  return Bytes::Of(std::move(output), size);
}

}  // namespace tammar::internal::pq

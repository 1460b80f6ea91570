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
// Nothing expands more than a copy, which turns 3 bytes into at most 64.
constexpr size_t kMaxExpansion = 22;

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
  const size_t length = kTags.length[*in];
  ++in;
  if (length <= kLongestShortLiteral) return length;
  const size_t bytes = length - kLongestShortLiteral;
  const uint64_t mask = (uint64_t{1} << 8 * bytes) - 1;
  const size_t long_length = 1 + (Load<uint32_t>(in) & mask);
  in += bytes;
  return long_length;
}

// The slow path, which decodes and checks one element of any kind.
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

// Decodes the elements that begin before `stop`. Short literals and copies take the same
// instructions, because they alternate too erratically for a branch.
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
  for (size_t slow_elements = 0;; ++slow_elements) {
    pairs.Decode(at.in, at.out, limits.out_begin);
    if (at.in >= stop) return slow_elements;
    at = DecodeAnyElement(at, limits);
    if (at.in >= stop) return slow_elements;
  }
}

// As DecodeBlock, with AVX-512. It may decode up to one window more than `bytes`.
TAMMAR_AVX512 size_t DecodeListed(Cursor& at, size_t bytes, const Limits& limits) {
  constexpr size_t kWindow = SnappyList::kWindow;
  uint8_t* const output = at.out - (at.out - limits.out_begin);
  size_t slow_elements = 0;
  const auto decode_others = [&](const uint8_t* begin, const uint8_t* end, size_t size) {
    ++slow_elements;
    Cursor other{begin, output + size};
    while (other.in < end) other = DecodeAnyElement(other, limits);
    return static_cast<size_t>(other.out - output);
  };
  size_t reach = SnappyList::kMaxBytes;
  for (const uint8_t* const stop = at.in + bytes; at.in < stop;) {
    reach = std::min(reach, (stop - at.in + kWindow - 1) / kWindow * kWindow);
    const uint8_t* const planned = at.in + reach;
    const SnappyList list(at.in, reach);
    at = {list.end(), output + list.Decode(output, at.out - output, decode_others)};
    reach *= 2;
    if (at.in >= planned) continue;
    // A long literal ended the list early, and wasted what was parsed after it. More are likely, so
    // it counts as several slow elements, and the next list is short.
    at = DecodeAnyElement(at, limits);
    constexpr size_t kWeightOfLongLiteral = 8;
    slow_elements += kWeightOfLongLiteral;
    reach = kWindow;
  }
  return slow_elements;
}

// The decoders, from the fastest to the one that suffers least from irregular data.
enum class Strategy : uint8_t { kPairs, kPairsWithRuns, kScalar };

// Decodes up to shortly before the end of the stream. Each segment of the input starts with the
// fastest strategy, and falls back to the next when too many elements take the slow path.
Cursor DecodeInBlocks(Cursor at, const Limits& limits) {
  constexpr ptrdiff_t kSegmentBytes = 32 << 10;
  constexpr size_t kBytesPerSlowElement = 40;
  constexpr ptrdiff_t kMargin = 2 * SnappyList::kWindow;
  static_assert(kMaxPairBytes <= SnappyList::kMaxBytes);
  const auto decode_pairs = UseAvx512() ? DecodeListed : DecodeBlock<false>;
  Strategy strategy = Strategy::kPairs;
  const uint8_t* segment = at.in;
  while (true) {
    // However much a block expands, it fits the output.
    const ptrdiff_t room =
        std::min(limits.in_end - at.in, (limits.out_end - at.out) / ptrdiff_t{kMaxExpansion});
    if (room < kMargin + ptrdiff_t{kPairLanes}) return at;
    const size_t bytes = std::min(kMaxPairBytes, (room - kMargin) / kPairLanes * kPairLanes);
    if (at.in - segment > kSegmentBytes) {
      segment = at.in;
      strategy = Strategy::kPairs;
    }
    if (strategy == Strategy::kScalar) {
      at = DecodeElements(at, at.in + bytes, limits);
      continue;
    }
    const bool is_fastest = strategy == Strategy::kPairs;
    const auto decode = is_fastest ? decode_pairs : DecodeBlock<true>;
    const size_t slow_elements = decode(at, bytes, limits);
    if (slow_elements * kBytesPerSlowElement > bytes) {
      strategy = is_fastest ? Strategy::kPairsWithRuns : Strategy::kScalar;
    }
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
  if (size > input.size * kMaxExpansion) FailDamaged();
  const uint8_t* in_end = input.data + input.size;
  if (size > 0 && (*input.data & 3) == 0) {
    const uint8_t* text = input.data;
    const size_t length = ReadLiteralLength(text);
    if (length == size && in_end - text == static_cast<ptrdiff_t>(size)) {
      return {std::move(input.owner), text, size};
    }
  }
  auto output = std::make_shared<Buffer>(size);
  auto* out = output->as<uint8_t>();
  DecodeAll({input.data, out}, {in_end, out, out + size});
  return Bytes::Of(std::move(output), size);
}

}  // namespace tammar::internal::pq

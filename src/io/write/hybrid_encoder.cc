#include "io/write/hybrid_encoder.h"

#include <arrow/util/bit_util.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace tammar::internal {
namespace {

constexpr size_t kGroup = 8;
// Runs are looked for in blocks of this size. A shorter one saves little, and slows readers.
constexpr size_t kBlock = 4 * kGroup;

void AppendVarint(size_t number, std::string& out) {
  std::array<uint8_t, arrow::bit_util::kMaxLEB128ByteLenFor<size_t>> bytes{};
  const int32_t size = arrow::bit_util::WriteLEB128(number, bytes.data(), bytes.size());
  out.append(reinterpret_cast<const char*>(bytes.data()), size);
}

bool IsBlockOf(const uint16_t* values, uint16_t value) {
  uint16_t differences = 0;
  for (size_t i = 0; i < kBlock; ++i) differences |= values[i] ^ value;
  return differences == 0;
}

// Packs eight values. It writes 16 bytes, of which the first `width` count.
void PackGroup(const uint16_t* values, int width, char* out) {
  const auto four = [width](const uint16_t* of) {
    return of[0] | uint64_t{of[1]} << width | uint64_t{of[2]} << 2 * width |
           uint64_t{of[3]} << 3 * width;
  };
  using Bits = unsigned __int128;
  const Bits bits = four(values) | Bits{four(values + 4)} << 4 * width;
  std::memcpy(out, &bits, sizeof bits);
}

// The last group is padded with zeros, which is allowed only at the end of a page.
void AppendPacked(std::span<const uint16_t> values, int width, std::string& out) {
  if (values.empty()) return;
  const size_t groups = (values.size() + kGroup - 1) / kGroup;
  AppendVarint(groups << 1 | 1, out);
  const size_t end = out.size() + groups * width;
  out.resize(end + 2 * kGroup);
  char* to = out.data() + end - groups * width;
  for (; values.size() > kGroup; values = values.subspan(kGroup), to += width) {
    PackGroup(values.data(), width, to);
  }
  std::array<uint16_t, kGroup> last{};
  std::ranges::copy(values, last.begin());
  PackGroup(last.data(), width, to);
  out.resize(end);
}

}  // namespace

void AppendHybridRun(uint16_t value, size_t count, int width, std::string& out) {
  AppendVarint(count << 1, out);
  out.append(reinterpret_cast<const char*>(&value), (width + 7) / 8);
}

void AppendHybrid(std::span<const uint16_t> values, int width, std::string& out) {
  size_t done = 0;
  for (size_t at = 0; at + kBlock <= values.size();) {
    const uint16_t value = values[at];
    size_t end = at;
    while (end + kBlock <= values.size() && IsBlockOf(&values[end], value)) end += kBlock;
    if (end == at) {
      at += kBlock;
      continue;
    }
    while (end < values.size() && values[end] == value) ++end;
    AppendPacked(values.subspan(done, at - done), width, out);
    AppendHybridRun(value, end - at, width, out);
    at = end;
    done = end;
  }
  AppendPacked(values.subspan(done), width, out);
}

}  // namespace tammar::internal

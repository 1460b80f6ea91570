#include "core/hash.h"

#include <cmath>

#include "core/comparable.h"
#include "core/cpu.h"

namespace tammar::internal {
namespace {

template <class T, bool kCombine>
[[gnu::flatten]] void HashColumn(const Column& column, uint64_t* out) {
  const T* values = column.vector()->values<T>();
  const size_t rows = column.size();
  const auto fill = [=](auto hash_of_row) {
    for (size_t i = 0; i < rows; ++i) {
      out[i] = kCombine ? CombineHashes(out[i], hash_of_row(i)) : hash_of_row(i);
    }
  };
  if constexpr (std::is_same_v<T, StringView>) {
    if (const IndicesPtr& at = column.indices()) {
      PrefetchStrings({values, column.vector()->size()}, rows, [&](size_t i) { return (*at)[i]; });
    }
  }
  if (column.vector()->validity() != nullptr || column.is_constant()) {
    fill([&](size_t i) { return column.IsValid(i) ? HashValue(column.At<T>(i)) : kNullHash; });
  } else if (column.is_flat()) {
    fill([=](size_t i) { return HashValue(values[i]); });
  } else {
    fill([=, at = column.indices()->data()](size_t i) { return HashValue(values[at[i]]); });
  }
}

}  // namespace

uint64_t HashValue(double value) {
  if (std::isnan(value)) return ~kNullHash;
  if (std::abs(value) < 0x1p127 && value == std::trunc(value)) {
    return std::abs(value) < 0x1p63 ? HashValue(static_cast<int64_t>(value))
                                    : HashValue(static_cast<Int128>(value));
  }
  return HashValue(std::bit_cast<int64_t>(value));
}

[[gnu::noinline]] uint64_t HashLongString(std::string_view text) {
  const auto word = [&](size_t at) { return Load<uint64_t>(text.data() + at); };
  const auto fold = [](uint64_t state, uint64_t a, uint64_t b) {
    // The sum keeps `a` and `b` in the hash even when one factor is zero.
    return MixBits(a ^ 0xE7037ED1A0B428DB, b ^ state) + std::rotl(a, 23) + b;
  };
  const size_t size = text.size();
  uint64_t state = 0x8EBC6AF09C88C6E3 + size;
  for (size_t at = 0; at + 16 < size; at += 16) state = fold(state, word(at), word(at + 8));
  state = fold(state, word(size < 16 ? 0 : size - 16), word(size - 8));
  return HashValue(static_cast<int64_t>(state));
}

void HashRows(std::span<const Column> keys, size_t rows, uint64_t* out, bool collide) {
  if (keys.empty()) std::fill_n(out, rows, kNullHash);
  for (size_t k = 0; k < keys.size(); ++k) {
    const Column key = HashableForm(keys[k]);
    VisitLayout(key.type().layout(), [&]<class T>() {
      if (k == 0) {
        HashColumn<T, false>(key, out);
      } else {
        HashColumn<T, true>(key, out);
      }
    });
  }
  if (!collide) return;
  for (size_t i = 0; i < rows; ++i) out[i] = HashValue(static_cast<int64_t>(out[i] & 3));
}

std::vector<IndicesPtr> GroupRowsByPartition(std::span<const uint32_t> partitions, uint32_t count) {
  std::vector<IndicesPtr> groups;
  // With few partitions, the loop below would stall on the counter that the previous row changed.
  // One vectorized pass for each partition is faster.
  constexpr uint32_t kFewPartitions = 4;
  if (count <= kFewPartitions) {
    Buffer scratch;
    auto* mask = scratch.Scratch<uint8_t>(partitions.size());
    for (uint32_t partition = 0; partition < count; ++partition) {
      Vectorized([=] {
        for (size_t row = 0; row < partitions.size(); ++row)
          mask[row] = partitions[row] == partition ? 1 : 0;
      });
      groups.push_back(Indices::FromMask(mask, partitions.size()));
    }
    return groups;
  }
  std::vector<size_t> sizes(count);
  for (const uint32_t partition : partitions) ++sizes[partition];
  std::vector<uint32_t*> next;
  for (const size_t size : sizes) {
    auto rows = Indices::Make(size);
    next.push_back(rows->data());
    groups.push_back(std::move(rows));
  }
  for (size_t row = 0; row < partitions.size(); ++row) {
    uint32_t*& cursor = next[partitions[row]];
    *cursor = static_cast<uint32_t>(row);
    ++cursor;
  }
  return groups;
}

}  // namespace tammar::internal

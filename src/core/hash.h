// Hashes of keys. Equal values hash alike whatever their width or encoding: integers of every
// size, whole floats with them, -0.0 with 0.0, and all NaNs. Decimals and times are hashed by
// their digits, so cast them to one scale or unit first. All 64 bits are usable.
#pragma once

#include <span>

#include "core/column.h"

namespace tammar::internal {

/// Multiplies to 128 bits and folds the halves, so that each input bit affects every output bit.
inline uint64_t MixBits(uint64_t a, uint64_t b) {
  const UInt128 product = static_cast<UInt128>(a) * b;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

inline constexpr uint64_t kNullHash = 0xBF58476D1CE4E5B9;

inline uint64_t HashValue(int64_t value) {
  const uint64_t spread = static_cast<uint64_t>(value) * 0x9E3779B97F4A7C15;
  return (spread ^ spread >> 32) * 0xD6E8FEB86659FD93 ^ spread >> 29;
}
inline uint64_t CombineHashes(uint64_t first, uint64_t second) {
  return (std::rotl(first, 27) + first) * 0xC2B2AE3D27D4EB4F ^ second;
}
inline uint64_t HashValue(uint8_t value) { return HashValue(int64_t{value}); }
inline uint64_t HashValue(int32_t value) { return HashValue(int64_t{value}); }
inline uint64_t HashValue(Int128 value) {
  const auto low = static_cast<int64_t>(value);
  if (low == value) return HashValue(low);
  return CombineHashes(HashValue(static_cast<int64_t>(value >> 64)), HashValue(low));
}
uint64_t HashValue(double value);
uint64_t HashLongString(std::string_view text);
inline uint64_t HashValue(const StringView& value) {
  if (!value.is_inline()) return HashLongString(value.view());
  return CombineHashes(HashValue(static_cast<int64_t>(value.tail())),
                       HashValue(static_cast<int64_t>(value.head())));
}

/// Sets out[i] to the hash of row i of `keys`, which may be empty. `collide` is for tests: it
/// leaves only four distinct hashes.
void HashRows(std::span<const Column> keys, size_t rows, uint64_t* out, bool collide = false);

/// Returns which of `count` partitions a hash belongs to. Each `level` gives an independent split,
/// and none correlates with the bits that a hash table uses.
inline uint32_t PartitionOf(uint64_t hash, uint32_t count, uint32_t level = 0) {
  // One multiplication would only shift the splits of all levels against each other.
  const uint64_t salted = HashValue(static_cast<int64_t>(hash + level * 0x2545F4914F6CDD1DU));
  const uint64_t bits = MixBits(salted, 0xA0761D6478BD642F) >> 32;
  return static_cast<uint32_t>(bits * count >> 32);
}

/// Given each row's partition, returns the rows of each of the `count` partitions, in ascending
/// order.
std::vector<IndicesPtr> GroupRowsByPartition(std::span<const uint32_t> partitions, uint32_t count);

}  // namespace tammar::internal

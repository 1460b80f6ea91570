#pragma once

#include "ops/join/key_sets.h"

namespace tammar::internal {

/// Pairs of a probe row and a build row.
struct RowPairs {
  std::shared_ptr<Indices> probe;
  std::shared_ptr<Indices> build;

  static RowPairs Make(size_t size) { return {Indices::Make(size), Indices::Make(size)}; }
  size_t size() const { return probe ? probe->size() : 0; }
  void Truncate(size_t size) const {
    probe->Truncate(size);
    build->Truncate(size);
  }
};

/// Finds the build rows that have a key. Rows are linked in chains: one for each key if a bitmap
/// numbers the keys, else one for each slot of a hash table.
/// Several threads may Insert at once; after the last, any number may look up.
class JoinIndex {
 public:
  static constexpr uint32_t kNoRow = UINT32_MAX;

  struct Key {
    VectorPtr values;  ///< In comparable form.
    bool nulls_match;
  };

  /// `bitmap` may be null; else it holds all values of the only key, whose nulls match nothing.
  JoinIndex(std::vector<Key> keys, size_t rows, std::shared_ptr<KeyBitmap> bitmap, bool collide);

  /// Links `count` rows from `first`. A chain has the reverse order of insertion.
  void Insert(size_t first, size_t count);
  /// How many there may be that have more than one row.
  size_t chains() const;
  /// Its first row, or kNoRow.
  uint32_t HeadOf(size_t chain) const;
  /// After the last Insert: whether a sample of the table's `rows` meets a chain of that length.
  bool HasChainsOf(size_t length, size_t rows) const;
  /// After the last Insert: makes the rows of `count` chains from `first` descend. Several threads
  /// may sort different chains at once.
  void SortChains(size_t first, size_t count);

  /// For each probe row that may have a match, the head of its chain; ascending by probe row.
  /// `keys` are flat and comparable, and have the build keys' types.
  RowPairs FindChains(std::span<const Column> keys, size_t rows) const;
  const VectorPtr& key(size_t number) const { return keys_[number].values; }
  /// For each build row the next in its chain, or kNoRow. Null if no chain has two rows.
  const uint32_t* links() const { return links_.as<uint32_t>(); }
  /// Drops the pairs whose keys differ.
  void KeepEqual(std::span<const Column> keys, const RowPairs& pairs) const;

 private:
  // The rows that can match anything.
  IndicesPtr RowsWithKeys(std::span<const Column> keys, size_t rows) const;
  void SetHead(size_t chain, uint32_t row);
  void InsertRanked(const Vector& keys, const Indices& rows, size_t first);
  void InsertHashed(std::span<const Column> keys, size_t count, const Indices& rows, size_t first);

  std::vector<Key> keys_;
  std::shared_ptr<KeyBitmap> bitmap_;
  bool collide_;
  // With a bitmap, a row for each rank. Else slots of 64 bits: a row plus one, under 32 bits that
  // are a Bloom filter of the chain's hashes and stop most misses before they touch a row.
  Buffer heads_;
  int shift_ = 0;
  Buffer links_;
};

}  // namespace tammar::internal

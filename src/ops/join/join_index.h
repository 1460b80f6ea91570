// The index of a join table.
//
// It stores only row numbers. `heads` has the first row of each *chain*, and `links` has each row's
// successor. For the build keys 7, 3, 7, 7 and a chain for each key:
//
//   heads   key 3 -> row 1     links   row 0 -> none    row 2 -> row 0
//           key 7 -> row 3             row 1 -> none    row 3 -> row 2
//
// If the only key is an integer in a narrow range, a bitmap numbers the keys, and each key has its
// own chain. That needs neither hashes nor comparisons. Otherwise there is a chain for each slot of
// a hash table, and the keys of its rows must still be compared.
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

/// Finds the build rows that may have a key. Several threads may Insert at once. After the last
/// Insert, any number may look up.
class JoinIndex {
 public:
  static constexpr uint32_t kNoRow = UINT32_MAX;

  struct Key {
    VectorPtr values;  ///< In comparable form.
    bool nulls_match;
  };

  /// `bitmap` may be null. If it is not, there is one key, the bitmap holds all its values, and its
  /// nulls match nothing.
  JoinIndex(std::vector<Key> keys, size_t rows, std::shared_ptr<KeyBitmap> bitmap, bool collide);

  /// Links `count` rows from `first`, each at the head of its chain.
  void Insert(size_t first, size_t count);
  /// The number of chains, some of which may be empty. It is 0 if links() is null.
  size_t chains() const;
  /// The first row of a chain, or kNoRow.
  uint32_t HeadOf(size_t chain) const;
  /// Whether one of a sample of the table's `rows` rows lies in a chain of at least that length.
  /// Call it after the last Insert.
  bool HasChainsOf(size_t length, size_t rows) const;
  /// Sorts `count` chains from `first` so that their row numbers descend. Call it after the last
  /// Insert. Several threads may sort different chains at once.
  void SortChains(size_t first, size_t count);

  /// Pairs each probe row that may have a match with the head of its chain, ascending by probe row.
  /// `keys` are flat and in comparable form, and have the build keys' types.
  RowPairs FindChains(std::span<const Column> keys, size_t rows) const;
  const VectorPtr& key(size_t number) const { return keys_[number].values; }
  /// For each build row the next in its chain, or kNoRow. Null if no chain has two rows.
  const uint32_t* links() const { return links_.as<uint32_t>(); }
  /// Drops the pairs whose keys differ.
  void KeepEqual(std::span<const Column> keys, const RowPairs& pairs) const;

 private:
  // Returns the rows that can match anything, which leaves out those with a null key.
  IndicesPtr RowsWithKeys(std::span<const Column> keys, size_t rows) const;
  void SetHead(size_t chain, uint32_t row);
  void InsertRanked(const Vector& keys, const Indices& rows, size_t first);
  void InsertHashed(std::span<const Column> keys, size_t count, const Indices& rows, size_t first);

  std::vector<Key> keys_;
  std::shared_ptr<KeyBitmap> bitmap_;
  bool collide_;
  // With a bitmap, this has a row for each key's rank. Otherwise it has slots of 64 bits. The low
  // half is a row plus one. The high half is a Bloom filter of the chain's hashes, which stops most
  // misses before they touch a row.
  Buffer heads_;
  int shift_ = 0;
  Buffer links_;
};

}  // namespace tammar::internal

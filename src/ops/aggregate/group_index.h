// Two indexes that find the group of a key. Neither holds the keys: GroupTable does.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/column.h"

namespace tammar::internal {

/// Finds groups by using one integer key as the index into an array. The array is allocated in
/// pages, so the keys may lie in clusters that are far apart.
class DenseIndex {
 public:
  static bool Supports(const Type& type);

  /// Writes each row's group to `ids`. New keys get the numbers from `groups` on, and their first
  /// rows are written to `fresh`. Both arrays need room for every row.
  ///
  /// Returns the number of new groups. Returns nothing if the keys are too sparse, and the index is
  /// then of no more use.
  std::optional<size_t> Assign(const Vector& keys, size_t groups, uint32_t* ids, uint32_t* fresh);

  size_t bytes() const { return pages_.size() * kPageBytes + directory_.size() * sizeof(void*); }

 private:
  static constexpr int kPageBits = 12;
  static constexpr size_t kPageSlots = size_t{1} << kPageBits;
  static constexpr size_t kPageBytes = kPageSlots * sizeof(uint32_t);

  template <class T>
  void Prefetch(std::span<const T> keys) const;
  template <bool kMostlyKnown, class KeyAt>
  std::optional<size_t> AssignRows(KeyAt key_at, size_t rows, size_t groups, uint32_t* ids,
                                   uint32_t* fresh);
  // Returns false if the array would get too large for so many keys.
  bool AddPage(int64_t page, size_t keys);

  // Each slot of a page holds its group plus one, or 0 if it has none.
  std::vector<Buffer> pages_;
  std::vector<uint32_t*> directory_;
  int64_t first_page_ = 0;
  uint32_t null_slot_ = 0;
  // Whether the last batch had few new keys.
  bool mostly_known_ = false;
};

/// A hash table with linear probing. A slot holds the top 32 bits of a hash, and the group plus
/// one. The top bits also choose the slot, so the table grows in one sequential pass that reads no
/// key.
///
/// It compares only hashes. The caller compares the keys of the rows that matched, and hands those
/// that differ to ProbeFurther.
class HashIndex {
 public:
  /// The result of one Probe. Each array needs room for every row.
  struct Outcome {
    uint32_t* ids;       ///< By row: its group, if its key proves equal.
    uint32_t* slots;     ///< By row: the slot at which its search stopped.
    uint32_t* fresh;     ///< The rows that took an empty slot, and with it a new group.
    uint32_t* matching;  ///< The rows that found their hash bits. Their keys may still differ.
    size_t fresh_count = 0;
    size_t matching_count = 0;
  };

  /// Makes room for this many groups in all.
  void Reserve(size_t groups);
  /// Adds groups 0, 1, ... with these hashes to an empty index. Their keys must all differ.
  void Fill(std::span<const uint64_t> hashes);
  /// Searches for every row. New groups are numbered from `groups`.
  void Probe(std::span<const uint64_t> hashes, size_t groups, Outcome& outcome);
  /// Continues the search for `rows`, whose keys proved to differ. `rows` may be outcome.matching.
  void ProbeFurther(const uint64_t* hashes, std::span<const uint32_t> rows, size_t groups,
                    Outcome& outcome);

  size_t bytes() const { return slots_.size(); }

 private:
  void Insert(uint64_t slot);
  template <class Start>
  void Search(const uint64_t* hashes, size_t count, size_t groups, Outcome& outcome, Start start);

  Buffer slots_;
  size_t capacity_ = 0;
  int shift_ = 0;
};

}  // namespace tammar::internal

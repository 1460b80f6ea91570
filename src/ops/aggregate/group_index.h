// Two structures that find a key's group. Neither holds the keys: GroupTable does.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/column.h"

namespace tammar::internal {

/// Indexes an array with one integer key. The array is paged, so keys may come in distant clusters.
class DenseIndex {
 public:
  static bool Supports(const Type& type);

  /// Writes each row's group to `ids`. Unknown keys get the ids from `groups` on, and their rows go
  /// to `fresh`; returns their count. Both need room for every row. Returns nothing if the keys are
  /// too sparse, and the index is then of no more use.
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
  bool AddPage(int64_t page, size_t keys);

  // A slot holds its group plus one, or 0.
  std::vector<Buffer> pages_;
  std::vector<uint32_t*> directory_;
  int64_t first_page_ = 0;
  uint32_t null_slot_ = 0;
  bool mostly_known_ = false;
};

/// Open addressing over slots of 32 hash bits and a group. The same bits choose the slot, so the
/// table grows in one sequential pass that reads no key.
class HashIndex {
 public:
  /// Where the rows of one Probe went. Each list needs room for every row.
  struct Outcome {
    uint32_t* ids;       ///< By row.
    uint32_t* slots;     ///< By row: where its search stopped.
    uint32_t* fresh;     ///< The rows that took an empty slot, and with it the next group.
    uint32_t* matching;  ///< The rows that met their hash bits. Their keys may still differ.
    size_t fresh_count = 0;
    size_t matching_count = 0;
  };

  /// Makes room for this many groups in all.
  void Reserve(size_t groups);
  /// Adds groups 0, 1, ..., whose keys all differ.
  void Fill(std::span<const uint64_t> hashes);
  /// Searches for every row. New groups are numbered from `groups`.
  void Probe(std::span<const uint64_t> hashes, size_t groups, Outcome& outcome);
  /// Searches on for `rows`, whose keys differed. `rows` may be outcome.matching.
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

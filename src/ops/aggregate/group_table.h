// Maps keys to dense group numbers, for aggregates and for every other operator that keeps state by
// key.
//
// No one index is best for all data, so the table adapts as rows arrive. A single integer key
// starts with the cheapest index, and falls back when the keys do not suit it:
//
//   AscendingIndex --short runs--> DenseIndex --sparse keys--> HashIndex
//                                      ^                           |
//                                      +--tried again as it grows--+
//
// All other keys use the HashIndex from the start. Two shortcuts then avoid a lookup for each row:
// dictionary-encoded keys are looked up once for each combination of codes, and repeated keys once
// for each run.
#pragma once

#include "core/builder.h"
#include "ops/aggregate/ascending_index.h"
#include "ops/aggregate/group_index.h"

namespace tammar::internal {

/// Numbers the distinct values of one or more key columns from 0. Nulls equal each other, and so do
/// NaNs. It owns copies of the keys. Not thread-safe.
class GroupTable {
 public:
  /// For `collide`, see HashRows.
  GroupTable(std::span<const Type> types, bool collide);

  /// Returns the group of each row, and adds a group for each new key. The result is valid until
  /// the next call.
  const uint32_t* Assign(std::span<const Column> keys);
  /// The first row of each group that the last Assign added, in the order of the groups.
  std::span<const uint32_t> fresh_rows() const { return {fresh_.as<uint32_t>(), fresh_count_}; }

  size_t size() const { return size_; }
  /// Whether there is one key, which has so far come in ascending or constant runs.
  bool is_clustered() const { return ascending_.has_value(); }
  /// The size of the keys, which depends only on their values.
  size_t key_bytes() const;
  size_t bytes() const;

  /// Returns the keys by group, in comparable form. They are valid until the table changes.
  std::vector<Column> ComparableKeys() const;
  /// Returns the keys by group. The table cannot be used afterwards.
  std::vector<Column> TakeKeys();

 private:
  // Remembers the group of each combination of dictionary codes that has been seen. A combination's
  // index in `groups` is the sum of its codes, each times its stride.
  struct CodeCache {
    std::vector<VectorPtr> dictionaries;
    std::vector<ptrdiff_t> owners;  // For each key, the first key that has the same codes.
    std::vector<uint32_t> strides;
    std::vector<uint32_t> groups;
  };

  // Returns false unless all keys are constants or have small dictionaries.
  bool PrepareCodeCache(std::span<const Column> keys);
  void AssignByCodes(std::span<const Column> keys, uint32_t* ids);
  void AssignByRuns(std::span<const Column> keys, uint32_t* ids);
  const uint32_t* LookUpRows(std::span<const Column> keys, const IndicesPtr& rows);
  void LookUp(std::span<const Column> keys, uint32_t* ids);
  void LookUpByHash(std::span<const Column> keys, uint32_t* ids);
  // Moves the `rows` whose keys differ from their groups' to the front, and returns their count.
  size_t KeepDiffering(std::span<const Column> keys, const uint32_t* ids, std::span<uint32_t> rows);
  void AddGroups(std::span<const Column> keys, size_t count);
  VectorPtr OnlyKey() const;
  void TryDenseIndex();
  void FillHashIndex();

  bool collide_;
  size_t size_ = 0;
  std::vector<ColumnBuilder> keys_;  // In comparable form.
  // The keys as they came. An entry is set only if its comparable form differs.
  std::vector<std::optional<ColumnBuilder>> originals_;
  // One index is in use at a time: the first of these three that is set.
  std::optional<AscendingIndex> ascending_;
  std::optional<DenseIndex> dense_;
  HashIndex hashed_;
  // The size at which the dense index is tried again.
  size_t next_dense_trial_ = SIZE_MAX;
  CodeCache cache_;
  size_t fresh_count_ = 0;
  // Scratch space, kept from one batch to the next.
  Buffer ids_, some_ids_, fresh_, codes_, hashes_, slots_, matching_, mask_;
};

}  // namespace tammar::internal

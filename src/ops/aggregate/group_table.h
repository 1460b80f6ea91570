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

  /// The group of each row, until the next call.
  const uint32_t* Assign(std::span<const Column> keys);
  /// The first row of each group that the last Assign added, in the order of the groups.
  std::span<const uint32_t> fresh_rows() const { return {fresh_.as<uint32_t>(), fresh_count_}; }

  size_t size() const { return size_; }
  /// Whether there is one key, which so far came in ascending stretches or in long runs.
  bool is_clustered() const { return ascending_.has_value(); }
  /// The bytes of the keys: a function of their values alone.
  size_t key_bytes() const;
  size_t bytes() const;

  /// The keys by group in comparable form, until the next change.
  std::vector<Column> ComparableKeys() const;
  /// The keys by group. The table is of no more use.
  std::vector<Column> TakeKeys();

 private:
  // The group of each combination of dictionary codes that has been met.
  struct CodeCache {
    std::vector<VectorPtr> dictionaries;
    std::vector<ptrdiff_t> owners;  // The first key that has the same codes.
    std::vector<uint32_t> strides;
    std::vector<uint32_t> groups;
  };

  bool PrepareCodeCache(std::span<const Column> keys);
  void AssignByCodes(std::span<const Column> keys, uint32_t* ids);
  bool AssignByRuns(std::span<const Column> keys, uint32_t* ids);
  const uint32_t* LookUpRows(std::span<const Column> keys, const IndicesPtr& rows);
  void LookUp(std::span<const Column> keys, uint32_t* ids);
  void LookUpByHash(std::span<const Column> keys, uint32_t* ids);
  size_t KeepDiffering(std::span<const Column> keys, const uint32_t* ids, std::span<uint32_t> rows);
  void AddGroups(std::span<const Column> keys, size_t count);
  VectorPtr OnlyKey() const;
  bool TryDenseIndex();
  void FillHashIndex();

  bool collide_;
  size_t size_ = 0;
  std::vector<ColumnBuilder> keys_;                      // In comparable form.
  std::vector<std::optional<ColumnBuilder>> originals_;  // Where that form is another.
  // One index is in use at a time: the first of these three that is set.
  std::optional<AscendingIndex> ascending_;
  std::optional<DenseIndex> dense_;
  HashIndex hashed_;
  size_t next_dense_trial_ = SIZE_MAX;
  CodeCache cache_;
  size_t fresh_count_ = 0;
  Buffer ids_, some_ids_, fresh_, codes_, hashes_, slots_, matching_, mask_;
};

}  // namespace tammar::internal

// Merges sorted inputs by the values of their keys, for rows that carry no marks.
#pragma once

#include "expr/expr.h"
#include "graph/merger.h"
#include "graph/operator.h"

namespace tammar::internal {

/// Returns the ordinals of `key`, which is a plain reference to a column of `batch`.
VectorPtr OrdinalsOfKey(const Batch& batch, const SortKey& key);

/// Merges runs that are sorted by `keys`, which are plain column references. Ties go to the earlier
/// run. Not thread-safe.
class ValueMerge {
 public:
  /// `keys` must outlive it.
  ValueMerge(size_t runs, const std::vector<SortKey>& keys);
  ValueMerge(const ValueMerge&) = delete;
  ValueMerge& operator=(const ValueMerge&) = delete;

  void Add(size_t run, Batch batch);
  /// Promises that no later row of `run` has a smaller ordinal of its first key.
  void AdvanceWatermark(size_t run, int64_t ordinal) {
    merger_.AdvanceWatermark(run, {ordinal, INT64_MIN});
  }
  void End(size_t run) { merger_.AdvanceWatermark(run, Mark::End()); }

  /// These two are as in Merger.
  bool Next(size_t max_rows, Batch& out);
  std::optional<size_t> lagging() const { return merger_.lagging(); }

 private:
  int CompareTied(const Batch& a, size_t i, const Batch& b, size_t j) const;

  const std::vector<SortKey>& keys_;
  std::vector<size_t> columns_;  // The column of each key.
  Marker marker_;
  Merger merger_;
};

/// Merges streams 0 to `streams` - 1, which have the same columns and are each sorted by `keys`.
/// Types that differ are cast to their common one.
OperatorSpecPtr MergeSpec(int streams, std::vector<SortKey> keys);

/// Gives marks to one channel's rows, which are already in order. The marks' times are the ordinals
/// of `first_key`, if there is one.
OperatorSpecPtr MarkSpec(std::optional<SortKey> first_key);

}  // namespace tammar::internal

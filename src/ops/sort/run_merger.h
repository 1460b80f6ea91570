// The second phase of an external sort: merging sorted runs.
//
// There is no heap of cursors. Every few kilobytes, a run has a *fence*: a row whose keys are kept
// in memory. Sorting the fences of all runs shows where to cut the merged order into ranges of
// about equal size, however the keys are distributed:
//
//   run 0   a c e|g h k|p q r|      '|' follows a fence
//   run 1   b d f|i j l|m n o|
//   ranges  a..f   g..l  m..r
//
// A binary search then finds each run's slice of a range, and the slices are sorted together.
// Ranges are independent of each other, so several threads can merge at once.
#pragma once

#include "core/builder.h"
#include "ops/sort/sort_rows.h"

namespace tammar::internal {

/// Which columns of a batch it is sorted by, and how.
struct BatchOrder {
  std::vector<size_t> columns;
  std::vector<SortOrder> orders;

  std::vector<Column> KeysOf(const Batch& batch) const;
  /// Returns the keys alone, as a batch.
  Batch KeyBatchOf(const Batch& batch) const;
  /// Returns the first `limit` rows in order, without copying values. The sort is stable.
  Batch Sort(const Batch& batch, size_t limit, const RunContext& run) const;
};

/// A sorted run of at least one row. It is either in memory, in `rows`, or in `blocks` of `file`.
struct SortedRun {
  Batch rows;
  size_t row_bytes = 1;  ///< The average size of a row.

  std::shared_ptr<SpillFile> file;
  std::vector<SpilledBatch> blocks;
  Batch fences;  ///< The keys of each block's last row.
};

/// Writes a run to disk. Not thread-safe.
class RunWriter {
 public:
  /// `order` and `run` must outlive it.
  RunWriter(std::shared_ptr<SpillFile> file, size_t row_bytes, const BatchOrder& order,
            const RunContext& run);

  /// Appends rows, which must not sort before those already written.
  void Write(const Batch& sorted);
  /// Returns the run. At least one row must have been written.
  SortedRun Finish();

 private:
  const BatchOrder& order_;
  size_t block_rows_;
  SortedRun run_;
  std::unique_ptr<BatchBuilder> fences_;
};

/// Cuts the merged order of some runs into ranges of a few megabytes, and merges any range on
/// demand. Ties go to the earlier run. Thread-safe.
class RunMerger {
 public:
  /// `order` and `run` must outlive it.
  RunMerger(std::vector<SortedRun> runs, const BatchOrder& order, const RunContext& run);

  size_t ranges() const { return bounds_.size(); }
  /// Returns the sorted rows of a range. There is at least one, and they all follow the rows of the
  /// range before.
  Batch Merge(size_t range) const;

  /// Estimates the memory that it holds during a call of Merge.
  size_t working_bytes() const { return 4 * range_bytes_ + fence_keys_.Bytes(); }
  /// Estimates what each run on disk adds to working_bytes().
  static size_t WorkingBytesOfRun(size_t row_bytes, const RunContext& run);
  size_t row_bytes() const { return row_bytes_; }

 private:
  // A row at which a range may end.
  struct Fence {
    uint32_t run;
    uint32_t key;  // A row of `fence_keys_`.
    size_t row;
    size_t bytes;  // The bytes of the run since its previous fence.
  };

  void CollectFences();
  void ChooseBounds();
  // Counts how many of `count` sorted keys of `run` are not past `bound`. Key i belongs to row
  // `row_of(i)` of the run.
  template <class RowOf>
  size_t CountUpTo(const Fence& bound, size_t run, std::span<const Column> keys, size_t count,
                   RowOf row_of) const;
  // These two append to `slices` the rows of a run that lie in `range`. The first takes them from
  // `rows`, which start at the run's row `first_row`, and the second reads them from disk.
  void TakeSlice(size_t range, size_t run, const Batch& rows, size_t first_row,
                 std::vector<Batch>& slices) const;
  void ReadSlices(size_t range, size_t run, std::vector<Batch>& slices) const;

  std::vector<SortedRun> runs_;
  const BatchOrder& order_;
  const RunContext& run_;
  size_t row_bytes_ = 1;
  size_t range_bytes_ = 0;
  Batch fence_keys_;
  std::vector<Fence> fences_;         // By run, then row.
  std::vector<size_t> first_fences_;  // By run.
  std::vector<Fence> bounds_;         // Each range's last row.
};

/// Scales a size that suits batches of 4,096 rows down for smaller batches, so that tests with few
/// rows still get several runs and ranges.
inline size_t ScaleToBatches(size_t size, const RunContext& run) {
  constexpr size_t kUsualRows = 4096;
  return size * std::min(run.settings.batch_rows, kUsualRows) / kUsualRows;
}

}  // namespace tammar::internal

#pragma once

#include "core/builder.h"
#include "ops/sort/sort_rows.h"

namespace tammar::internal {

/// Which columns of a batch it is sorted by, and how.
struct BatchOrder {
  std::vector<size_t> columns;
  std::vector<SortOrder> orders;

  std::vector<Column> KeysOf(const Batch& batch) const;
  /// The keys alone, as a batch.
  Batch KeyBatchOf(const Batch& batch) const;
  /// The first `limit` rows in order, without copying values. Stable.
  Batch Sort(const Batch& batch, size_t limit, const RunContext& run) const;
};

/// One or more sorted rows: in memory, or in blocks of a file.
struct SortedRun {
  Batch rows;
  size_t row_bytes = 1;  ///< On average.

  std::shared_ptr<SpillFile> file;
  std::vector<SpilledBatch> blocks;
  Batch fences;  ///< The keys of each block's last row.
};

/// Writes a run to disk. Not thread-safe.
class RunWriter {
 public:
  /// `order` and `run` outlive it.
  RunWriter(std::shared_ptr<SpillFile> file, size_t row_bytes, const BatchOrder& order,
            const RunContext& run);

  /// Takes the next rows.
  void Write(const Batch& sorted);
  /// There must have been a row.
  SortedRun Finish();

 private:
  const BatchOrder& order_;
  size_t block_rows_;
  SortedRun run_;
  std::unique_ptr<BatchBuilder> fences_;
};

/// Cuts the merged order of some runs into ranges of a few megabytes, however the keys are
/// distributed, and merges any range by itself. Ties go to the earlier run. Thread-safe.
class RunMerger {
 public:
  /// `order` and `run` outlive it.
  RunMerger(std::vector<SortedRun> runs, const BatchOrder& order, const RunContext& run);

  size_t ranges() const { return bounds_.size(); }
  /// One or more rows. Each range's come after those of the one before.
  Batch Merge(size_t range) const;

  /// About what it holds during a call of Merge.
  size_t working_bytes() const { return 4 * range_bytes_ + fence_keys_.Bytes(); }
  /// About what each run on disk adds to that.
  static size_t WorkingBytesOfRun(size_t row_bytes, const RunContext& run);
  size_t row_bytes() const { return row_bytes_; }

 private:
  // A row at which a range may end.
  struct Fence {
    uint32_t run;
    uint32_t key;  // A row of `fence_keys_`.
    size_t row;
    size_t bytes;  // Since the run's previous fence.
  };

  void CollectFences();
  void ChooseBounds();
  // How many of `count` sorted keys are not past `bound`. Key i is that of row `row_of(i)`.
  template <class RowOf>
  size_t CountUpTo(const Fence& bound, size_t run, std::span<const Column> keys, size_t count,
                   RowOf row_of) const;
  void TakePart(size_t range, size_t run, const Batch& rows, size_t first_row,
                std::vector<Batch>& parts) const;
  void ReadParts(size_t range, size_t run, std::vector<Batch>& parts) const;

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

/// A size that suits batches of 4,096 rows, scaled down for smaller ones.
inline size_t ScaleToBatches(size_t size, const RunContext& run) {
  constexpr size_t kUsualRows = 4096;
  return size * std::min(run.settings.batch_rows, kUsualRows) / kUsualRows;
}

}  // namespace tammar::internal

#pragma once

#include <deque>

#include "ops/sort/sort_rows.h"

namespace tammar::internal {

/// Which columns of a batch it is sorted by, and how.
struct BatchOrder {
  std::vector<size_t> columns;
  std::vector<SortOrder> orders;

  std::vector<Column> KeysOf(const Batch& batch) const;
  /// The first `limit` rows in order, without copying values. Stable.
  Batch Sort(const Batch& batch, size_t limit, const RunContext& run) const;
};

/// Sorted rows on disk, in blocks that are not empty.
using SortedRun = std::deque<SpilledBatch>;

/// Merges sorted runs, holding one block of each. Ties go to the earlier run. Not thread-safe.
class RunMerger {
 public:
  /// All but `runs` must outlive it.
  RunMerger(std::vector<SortedRun> runs, const BatchOrder& order, const SpillFile& file,
            const RunContext& run);

  bool is_done() const { return cursors_.empty(); }
  /// One or more of the next rows.
  Batch Next();

 private:
  struct Cursor {
    SortedRun unread;
    Batch block;
    std::vector<Column> keys;
    size_t position = 0;
  };

  const BatchOrder& order_;
  const SpillFile& file_;
  const RunContext& run_;
  std::vector<Cursor> cursors_;
};

}  // namespace tammar::internal

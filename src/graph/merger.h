#pragma once

#include <functional>
#include <optional>

#include "core/archive.h"
#include "graph/order.h"

namespace tammar::internal {

/// Merges sorted runs whose rows are still arriving. Each run ascends by its marks. A row is
/// emitted once no run can bring an earlier one:
///
///   run 0   holds 1 4 9
///   run 1   holds 2 6
///   run 2   holds nothing, and its watermark is 5
///
/// Here 1, 2 and 4 can go, and run 2 is *lagging*: it must get rows or a later watermark before 6
/// can. Rows are copied only where runs interleave. Not thread-safe.
class Merger {
 public:
  /// Compares two rows that have the same time, and returns a negative number, zero or a positive
  /// one. Their positions decide only if it returns zero.
  using Tie = std::function<int(const Batch&, size_t, const Batch&, size_t)>;

  explicit Merger(size_t runs, Tie tie = {}) : runs_(runs), tie_(std::move(tie)) {}

  /// All batches must have the same schema, which includes the marks' columns.
  void Add(size_t run, Batch batch);
  /// No row that is added to `run` from now on precedes `mark`.
  void AdvanceWatermark(size_t run, Mark mark);

  /// Gives the next rows, at least one and at most `max_rows`. Returns false if a run is lagging,
  /// or all have ended.
  bool Next(size_t max_rows, Batch& out);
  /// The run that holds the merge up, or nothing if all have ended. Call it after Next has returned
  /// false.
  std::optional<size_t> lagging() const;
  /// No row to come precedes the result. Call it after Next has returned false.
  Mark watermark() const;

  friend void Transfer(Archive& archive, Merger& merger) { archive(merger.runs_); }

 private:
  struct Run {
    std::vector<Batch> batches;
    // How many rows of the first batch have been merged.
    size_t taken = 0;
    Mark watermark;
  };

  Mark MarkAt(const Batch& batch, size_t row) const;
  bool Precedes(const Batch& a, size_t i, const Batch& b, size_t j) const;
  std::vector<Batch> CutSafeRows();
  Batch Interleave(const std::vector<Batch>& slices) const;

  std::vector<Run> runs_;
  Tie tie_;
  // The positions of the marks' columns.
  size_t time_ = 0;
  size_t position_ = 0;
  // Rows that have been merged, of which Next has returned the first `given_`.
  Batch merged_;
  size_t given_ = 0;
};

}  // namespace tammar::internal

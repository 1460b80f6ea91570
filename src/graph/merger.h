#pragma once

#include <functional>
#include <optional>

#include "core/archive.h"
#include "graph/order.h"

namespace tammar::internal {

/// Merges runs of rows that ascend by their marks, as far as no run can still bring an earlier row.
/// Rows are copied only where runs interleave. Not thread-safe.
class Merger {
 public:
  /// Negative, zero or positive: orders rows of the same time ahead of their positions.
  using Tie = std::function<int(const Batch&, size_t, const Batch&, size_t)>;

  explicit Merger(size_t runs, Tie tie = {}) : runs_(runs), tie_(std::move(tie)) {}

  /// All batches have one schema, with the hidden columns.
  void Add(size_t run, Batch batch);
  /// No row that is added to `run` from now on precedes `mark`.
  void AdvanceWatermark(size_t run, Mark mark);

  /// One to `most_rows` of the next rows; false if some run must go on first, or all have ended.
  bool Next(size_t most_rows, Batch& out);
  /// After Next has answered false: the run that must go on, unless all have ended.
  std::optional<size_t> lagging() const;
  /// After Next has answered false: no row to come precedes it.
  Mark watermark() const;

  friend void Transfer(Archive& archive, Merger& merger) { archive(merger.runs_); }

 private:
  struct Run {
    std::vector<Batch> batches;
    size_t taken = 0;  // Of the first batch.
    Mark watermark;
  };

  Mark MarkAt(const Batch& batch, size_t row) const;
  bool Precedes(const Batch& a, size_t i, const Batch& b, size_t j) const;
  std::vector<Batch> CutSafeRows();
  Batch Interleave(const std::vector<Batch>& parts) const;

  std::vector<Run> runs_;
  Tie tie_;
  size_t time_ = 0;
  size_t position_ = 0;
  Batch merged_;
  size_t given_ = 0;
};

}  // namespace tammar::internal

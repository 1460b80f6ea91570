// Restores the order of a stream whose rows were computed in several passes.
#pragma once

#include "graph/merger.h"
#include "graph/operator.h"
#include "graph/spillable_rows.h"

namespace tammar::internal {

/// Sorted runs on disk, in each of which the rows ascend by their marks. The runs are written one
/// after the other, and then read as one merged stream. Not thread-safe.
class OrderedRuns {
 public:
  explicit OrderedRuns(RunContext& run) : run_(run), file_(run.NewSpillFile()), runs_(1) {}

  /// Appends rows to the current run. All batches must have one schema.
  void Add(const Batch& batch);
  void EndRun() { runs_.emplace_back(); }
  /// Gives the next merged rows, and answers kOutput, kYield or kFinished. No Add may follow.
  Poll Pull(Batch& out);

 private:
  const RunContext& run_;
  SpillFilePtr file_;
  std::vector<SpillableRows> runs_;
  std::optional<Merger> merger_;
};

}  // namespace tammar::internal

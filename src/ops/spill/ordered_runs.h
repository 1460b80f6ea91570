#pragma once

#include "graph/merger.h"
#include "graph/operator.h"
#include "graph/spillable_rows.h"

namespace tammar::internal {

/// Runs on disk, each of rows that ascend by their marks. They are written one after the other, and
/// then read as one. Not thread-safe.
class OrderedRuns {
 public:
  explicit OrderedRuns(RunContext& run) : run_(run), file_(run.NewSpillFile()), runs_(1) {}

  /// All batches have one schema.
  void Add(const Batch& batch);
  void EndRun() { runs_.emplace_back(); }
  /// After the last Add. Answers kOutput, kYield or kFinished.
  Poll Pull(Batch& out);

 private:
  const RunContext& run_;
  SpillFilePtr file_;
  std::vector<SpillableRows> runs_;
  std::optional<Merger> merger_;
};

}  // namespace tammar::internal

// What the channels of a run have done so far, and what they are doing now.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tammar/run_stats.h"

namespace tammar::internal {

/// The counters of one reader or operator, summed over its channels.
struct OperatorActivity {
  size_t rows = 0;
  double seconds = 0;
  size_t held_bytes = 0;
  size_t peak_bytes = 0;
  size_t bytes_received = 0;
  size_t bytes_spilled = 0;
  /// How many channels are inside a call of the operator at this moment.
  int calls = 0;
};

/// A snapshot of one scheduler, or the sum of several schedulers that run the same graph.
struct Activity {
  /// In the order of RunStats::operators. Empty if nothing has been added yet.
  std::vector<OperatorActivity> operators;
  /// By actor: how many unfinished channels are in each state, such as "waits for storage".
  std::map<int, std::map<std::string, int>> waits;
  size_t bytes_read = 0;
  size_t bytes_spilled = 0;
  size_t steps_replayed = 0;
  size_t columnar_batches = 0;
  size_t row_batches = 0;
  /// Grows whenever a channel computes. If it stands still, the run has stalled.
  size_t moves = 0;

  void Add(const Activity& other);
  /// Keeps the totals, and clears what describes the present moment: waits, calls and held memory.
  void KeepOnlyTotals();
  /// Adds the totals to `stats`, which must have an entry for each operator (see EmptyStats).
  void AddTo(RunStats& stats) const;
};

}  // namespace tammar::internal

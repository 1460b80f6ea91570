#include "runtime/activity.h"

#include <algorithm>

namespace tammar::internal {

void Activity::Add(const Activity& other) {
  operators.resize(std::max(operators.size(), other.operators.size()));
  for (size_t i = 0; i < other.operators.size(); ++i) {
    const OperatorActivity& added = other.operators[i];
    OperatorActivity& sum = operators[i];
    sum.rows += added.rows;
    sum.seconds += added.seconds;
    sum.held_bytes += added.held_bytes;
    sum.peak_bytes += added.peak_bytes;
    sum.bytes_received += added.bytes_received;
    sum.bytes_spilled += added.bytes_spilled;
    sum.calls += added.calls;
  }
  for (const auto& [actor, states] : other.waits) {
    for (const auto& [state, channels] : states) waits[actor][state] += channels;
  }
  bytes_read += other.bytes_read;
  bytes_spilled += other.bytes_spilled;
  steps_replayed += other.steps_replayed;
  columnar_batches += other.columnar_batches;
  row_batches += other.row_batches;
  moves += other.moves;
}

void Activity::KeepOnlyTotals() {
  waits.clear();
  for (OperatorActivity& op : operators) {
    op.held_bytes = 0;
    op.calls = 0;
  }
}

void Activity::AddTo(RunStats& stats) const {
  for (size_t i = 0; i < std::min(operators.size(), stats.operators.size()); ++i) {
    const OperatorActivity& added = operators[i];
    OperatorStats& sum = stats.operators[i];
    sum.rows += added.rows;
    sum.seconds += added.seconds;
    sum.peak_bytes += added.peak_bytes;
    sum.bytes_received += added.bytes_received;
    sum.bytes_spilled += added.bytes_spilled;
    stats.bytes_shuffled += added.bytes_received;
  }
  stats.bytes_read += bytes_read;
  stats.bytes_spilled += bytes_spilled;
  stats.steps_replayed += steps_replayed;
  stats.columnar_batches += columnar_batches;
  stats.row_batches += row_batches;
}

}  // namespace tammar::internal

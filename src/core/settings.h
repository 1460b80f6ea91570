#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <set>
#include <string>

namespace tammar::internal {

/// The rows that user code gets at a time from built-in operators.
inline constexpr size_t kUserBatchRows = 65536;

/// A batch of long or wide rows has fewer than Settings::batch_rows, so as to stay near this size.
inline constexpr size_t kBatchBytes = size_t{4} << 20;

/// `most` rows, or as many as make up kBatchBytes if that is fewer. At least 1.
inline size_t RowsInBatch(size_t most, size_t row_bytes) {
  return std::max<size_t>(1, std::min(most, kBatchBytes / std::max<size_t>(1, row_bytes)));
}

/// What one run goes by. Only the speed of a query may depend on these, never its result.
struct Settings {
  /// Of each worker, on a cluster.
  int threads = 1;
  /// What operators aim for in their output. They accept batches of any size.
  size_t batch_rows = 4096;
  /// What may wait on one input of one channel. A queue always takes one output.
  size_t queue_bytes = size_t{4} << 20;
  /// Empty means each process's temporary folder.
  std::string spill_dir;
  /// Whether a RowExecutor is offered whole batches before it is given their rows.
  bool columnar = true;
  /// Optimizer rules that are switched off, by name.
  std::set<std::string, std::less<>> disabled_rules;
  /// For tests: see HashRows.
  bool collide_hashes = false;
  /// For tests: if not 0, the scheduler picks among ready channels at random.
  uint64_t schedule_seed = 0;
  /// The one exception to the above: what random() gives follows from this.
  uint64_t random_seed = 0;
  /// How long nothing may move before the run says who waits for what.
  double watchdog_seconds = 60;

  // The rest is for clusters.
  bool fault_tolerance = true;
  /// The least that a task with user code lasts.
  double task_seconds = 0.5;
  /// The steps between two checkpoints of an executor; 0 for none.
  size_t checkpoint_interval = 0;
  /// The largest join side that is copied to every worker.
  size_t broadcast_bytes = size_t{256} << 20;
  /// How many workers' aggregate states one channel merges; 0 sends all straight to the last stage.
  int reduce_fan_in = 8;
  /// Whether rows between workers, and their backups, are compressed with LZ4.
  bool compress_exchange = false;
};

}  // namespace tammar::internal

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

/// Returns how many rows of `row_bytes` fit in kBatchBytes: at least 1, and at most `most`.
inline size_t RowsInBatch(size_t most, size_t row_bytes) {
  return std::max<size_t>(1, std::min(most, kBatchBytes / std::max<size_t>(1, row_bytes)));
}

/// The settings of one run. A query's speed may depend on them, but its result may not.
struct Settings {
  /// On a cluster, this is the number for each worker.
  int threads = 1;
  /// The number of rows that operators aim for in their output. They accept batches of any size.
  size_t batch_rows = 4096;
  /// The bytes that may wait on one input of one channel. An empty queue accepts an output of any
  /// size.
  size_t queue_bytes = size_t{4} << 20;
  /// Empty means each process's temporary folder.
  std::string spill_dir;
  /// Whether a RowExecutor is offered whole batches before it is given their rows.
  bool columnar = true;
  /// Optimizer rules that are switched off, by name.
  std::set<std::string, std::less<>> disabled_rules;
  /// For tests: see HashRows.
  bool collide_hashes = false;
  /// For tests: unless this is 0, the scheduler chooses among ready channels at random.
  uint64_t schedule_seed = 0;
  /// The seed of random(). This is the only setting that changes results.
  uint64_t random_seed = 0;
  /// How long a run may make no progress before it reports which channel waits for what.
  double watchdog_seconds = 60;

  // The rest is for clusters.
  bool fault_tolerance = true;
  /// The minimum duration of a task that runs user code.
  double task_seconds = 0.5;
  /// The steps between two checkpoints of an executor; 0 for none.
  size_t checkpoint_interval = 0;
  /// The largest join side that is copied to every worker.
  size_t broadcast_bytes = size_t{256} << 20;
  /// How many workers' aggregate states one channel merges. With 0, all go straight to the final
  /// aggregate.
  int reduce_fan_in = 8;
  /// Whether rows between workers, and their backups, are compressed with LZ4.
  bool compress_exchange = false;
};

}  // namespace tammar::internal

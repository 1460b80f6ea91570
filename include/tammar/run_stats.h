#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace tammar {

/// One reader or operator, summed over its channels.
struct OperatorStats {
  int actor = 0;
  int channels = 0;
  std::string description;
  size_t rows = 0;  ///< The rows that it emitted.
  double seconds = 0;
  size_t peak_bytes = 0;      ///< The most state that it held.
  size_t bytes_received = 0;  ///< The bytes that came from other actors.
  size_t bytes_spilled = 0;   ///< The bytes that it or its queues spilled.
};

/// The progress of a run.
struct Progress {
  /// How many of its work items, such as row groups, the readers have taken.
  size_t done = 0;
  size_t total = 0;
  /// If this is not empty, the run has made no progress for watchdog_seconds, and it says which
  /// channel waits for what. Each stall is reported once.
  std::string stall;
};

/// What one run did.
struct RunStats {
  double seconds = 0;
  std::vector<OperatorStats> operators;
  size_t bytes_read = 0;      ///< The bytes read from files.
  size_t bytes_shuffled = 0;  ///< The bytes sent between actors.
  size_t bytes_spilled = 0;
  size_t lineage_bytes = 0;
  size_t steps_replayed = 0;
  size_t workers_lost = 0;
  size_t restarts = 0;  ///< How often the whole query started again.
  /// The batches that RowExecutors took whole, and those that they took row by row.
  size_t columnar_batches = 0;
  size_t row_batches = 0;
  /// A line for each exchange that was planned during the run, which says what was decided.
  std::vector<std::string> decisions;
};

}  // namespace tammar

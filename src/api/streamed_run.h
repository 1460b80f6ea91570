// Streams a query's result to the caller while the query runs, for DataStream::ToBatches.
#pragma once

#include <condition_variable>
#include <thread>

#include "graph/operator.h"
#include "tammar/context.h"

namespace arrow {
class RecordBatch;
}

namespace tammar::internal {

/// A bounded queue from a run's sink to a consumer outside the run. Thread-safe.
class ResultQueue {
 public:
  /// Producers wait while `capacity` bytes are held.
  explicit ResultQueue(size_t capacity) : capacity_(capacity) {}

  /// Waits for room, and adds the batch. Throws once `run` is cancelled or the queue is closed.
  void Put(const Batch& batch, const RunContext& run);
  /// Records the run's progress for the consumer. Throws once the queue is closed.
  void Report(const Progress& progress);
  /// Says that the run is over. `error` is null if it succeeded.
  void End(std::exception_ptr error);
  /// Drops the queued rows before a restart. Returns false if the consumer has already taken some.
  bool Reset();

  /// See BatchStream::Next. Calls `observer` while it waits.
  ArrowTable Take(const RunObserver& observer);
  /// Says that the consumer wants no more rows.
  void Close();

 private:
  void CheckOpen() const;

  const size_t capacity_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::shared_ptr<arrow::RecordBatch>> held_;
  size_t held_bytes_ = 0;
  bool had_rows_ = false;
  bool has_delivered_rows_ = false;
  SchemaPtr schema_;
  Progress progress_;
  bool has_ended_ = false;
  bool is_closed_ = false;
  std::exception_ptr error_;
};

/// Returns the sink that feeds `queue`. Unlike other operators, it blocks its thread while the
/// consumer lags. It tells the thread pool so, which keeps other queries running.
OperatorSpecPtr ResultQueueSpec(std::shared_ptr<ResultQueue> queue);

/// A run on a thread of its own. Thread-safe.
class StreamedRun {
 public:
  /// `run` feeds `queue`.
  StreamedRun(std::shared_ptr<ResultQueue> queue, std::function<void()> run, RunObserver observer);
  StreamedRun(const StreamedRun&) = delete;
  StreamedRun& operator=(const StreamedRun&) = delete;
  ~StreamedRun() { Close(); }

  ArrowTable Next();
  void Close();

 private:
  std::shared_ptr<ResultQueue> queue_;
  RunObserver observer_;
  std::once_flag joined_;
  std::thread thread_;
};

}  // namespace tammar::internal

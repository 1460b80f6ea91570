#pragma once

#include <condition_variable>
#include <thread>

#include "graph/operator.h"
#include "tammar/context.h"

namespace arrow {
class RecordBatch;
}

namespace tammar::internal {

/// Carries a run's rows to a consumer outside the run. Thread-safe.
class Handover {
 public:
  /// Producers wait while `capacity` bytes are held.
  explicit Handover(size_t capacity) : capacity_(capacity) {}

  /// Waits for room. Throws once `run` is cancelled or the consumer has left.
  void Put(const Batch& batch, const RunContext& run);
  /// Throws once the consumer has left.
  void Report(const Progress& progress);
  void End(std::exception_ptr error);
  /// Forgets what it holds, for a restart. False if the consumer has taken rows.
  bool Reset();

  /// See BatchStream::Next. Calls `observer` while it waits.
  ArrowTable Take(const RunObserver& observer);
  void Leave();

 private:
  void CheckWanted() const;

  const size_t capacity_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::shared_ptr<arrow::RecordBatch>> held_;
  size_t held_bytes_ = 0;
  bool had_rows_ = false;
  bool gave_rows_ = false;
  SchemaPtr schema_;
  Progress progress_;
  bool has_ended_ = false;
  bool has_left_ = false;
  std::exception_ptr error_;
};

/// The sink that feeds `handover`. It holds its thread while the consumer lags: every run has
/// threads of its own, and this one could do nothing useful with them.
OperatorSpecPtr HandoverSpec(std::shared_ptr<Handover> handover);

/// A run on a thread of its own. Thread-safe.
class StreamedRun {
 public:
  /// `run` feeds `handover`.
  StreamedRun(std::shared_ptr<Handover> handover, std::function<void()> run, RunObserver observer);
  StreamedRun(const StreamedRun&) = delete;
  StreamedRun& operator=(const StreamedRun&) = delete;
  ~StreamedRun() { Close(); }

  ArrowTable Next();
  void Close();

 private:
  std::shared_ptr<Handover> handover_;
  RunObserver observer_;
  std::once_flag joined_;
  std::thread thread_;
};

}  // namespace tammar::internal

#include "api/streamed_run.h"

#include <arrow/record_batch.h>
#include <arrow/table.h>

#include "core/arrow_status.h"
#include "expr/result_types.h"
#include "runtime/run.h"
#include "runtime/thread_pool.h"

namespace tammar::internal {
namespace {

class ResultQueueSink : public Operator {
 public:
  ResultQueueSink(const std::shared_ptr<ResultQueue>& queue, ChannelContext& context,
                  MemoryMeter& /*meter*/)
      : queue_(*queue), run_(context.run()) {}

  void Push(Batch batch, int /*stream*/) override { queue_.Put(batch, run_); }
  void Finish(int /*stream*/) override { finished_ = true; }
  Poll Pull(Batch& /*out*/) override { return finished_ ? Poll::kFinished : Poll::kNeedsInput; }

 private:
  ResultQueue& queue_;
  const RunContext& run_;
  bool finished_ = false;
};

}  // namespace

void ResultQueue::CheckOpen() const {
  if (is_closed_) Fail(Fault::kResources, "the stream of batches was closed");
}

void ResultQueue::Put(const Batch& batch, const RunContext& run) {
  arrow::RecordBatchVector exported;
  if (batch.rows > 0) {
    exported = Unwrap(arrow::TableBatchReader(ResultTable(batch)).ToRecordBatches());
  }
  const size_t bytes = batch.rows > 0 ? batch.Bytes() + 1 : 0;
  std::unique_lock lock(mutex_);
  while (held_bytes_ >= capacity_ && !is_closed_) {
    // The consumer may run other queries before it asks for more.
    const ThreadPool::Waiting waiting;
    run.CheckCancelled();
    changed_.wait_for(lock, kPollInterval);
  }
  CheckOpen();
  schema_ = batch.schema;
  had_rows_ |= batch.rows > 0;
  held_.insert(held_.end(), exported.begin(), exported.end());
  held_bytes_ += bytes;
  changed_.notify_all();
}

void ResultQueue::Report(const Progress& progress) {
  const std::scoped_lock lock(mutex_);
  CheckOpen();
  progress_.done = progress.done;
  progress_.total = progress.total;
  // A run that waits for its consumer has not stalled.
  if (!progress.stall.empty() && held_.empty()) progress_.stall = progress.stall;
}

bool ResultQueue::Reset() {
  const std::scoped_lock lock(mutex_);
  held_.clear();
  held_bytes_ = 0;
  had_rows_ = false;
  return !has_delivered_rows_;
}

void ResultQueue::End(std::exception_ptr error) {
  const std::scoped_lock lock(mutex_);
  has_ended_ = true;
  error_ = std::move(error);
  changed_.notify_all();
}

ArrowTable ResultQueue::Take(const RunObserver& observer) {
  std::unique_lock lock(mutex_);
  const auto is_ready = [&] { return !held_.empty() || has_ended_ || is_closed_; };
  while (!changed_.wait_for(lock, kPollInterval, is_ready)) {
    const Progress progress = progress_;
    progress_.stall.clear();
    lock.unlock();
    observer(progress);
    lock.lock();
  }
  if (is_closed_) return nullptr;
  if (held_.empty()) {
    if (error_) {
      const std::exception_ptr error = std::exchange(error_, nullptr);
      std::rethrow_exception(error);
    }
    // A result without rows is one empty table, which tells the consumer its schema.
    const SchemaPtr schema = std::exchange(schema_, nullptr);
    return schema && !had_rows_ ? ResultTable(Batch::Empty(schema)) : nullptr;
  }
  const arrow::RecordBatchVector taken = std::exchange(held_, {});
  held_bytes_ = 0;
  has_delivered_rows_ = true;
  changed_.notify_all();
  lock.unlock();
  return Unwrap(arrow::Table::FromRecordBatches(taken));
}

void ResultQueue::Close() {
  arrow::RecordBatchVector dropped;  // Python may own it, so it is freed outside the lock.
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  dropped.swap(held_);
  changed_.notify_all();
}

OperatorSpecPtr ResultQueueSpec(std::shared_ptr<ResultQueue> queue) {
  return MakeOperatorSpec<ResultQueueSink>("Stream", std::move(queue));
}

StreamedRun::StreamedRun(std::shared_ptr<ResultQueue> queue, std::function<void()> run,
                         RunObserver observer)
    : queue_(std::move(queue)), observer_(std::move(observer)) {
  thread_ = std::thread([this, run = std::move(run)] {
    std::exception_ptr error;
    try {
      run();
    } catch (...) {
      error = std::current_exception();
    }
    queue_->End(std::move(error));
  });
}

ArrowTable StreamedRun::Next() {
  try {
    return queue_->Take(observer_);
  } catch (...) {
    Close();
    throw;
  }
}

void StreamedRun::Close() {
  queue_->Close();
  std::call_once(joined_, [this] { thread_.join(); });
}

}  // namespace tammar::internal

namespace tammar {

ArrowTable BatchStream::Next() { return impl_->Next(); }
void BatchStream::Close() { impl_->Close(); }

}  // namespace tammar

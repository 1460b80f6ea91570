#include "api/streamed_run.h"

#include <arrow/record_batch.h>
#include <arrow/table.h>

#include "core/arrow_status.h"
#include "expr/result_types.h"
#include "runtime/run.h"
#include "runtime/thread_pool.h"

namespace tammar::internal {
namespace {

class HandoverSink : public Operator {
 public:
  HandoverSink(const std::shared_ptr<Handover>& handover, ChannelContext& context,
               MemoryMeter& /*meter*/)
      : handover_(*handover), run_(context.run()) {}

  void Push(Batch batch, int /*stream*/) override { handover_.Put(batch, run_); }
  void Finish(int /*stream*/) override { finished_ = true; }
  Poll Pull(Batch& /*out*/) override { return finished_ ? Poll::kFinished : Poll::kNeedsInput; }

 private:
  Handover& handover_;
  const RunContext& run_;
  bool finished_ = false;
};

}  // namespace

void Handover::CheckWanted() const {
  if (has_left_) Fail(Fault::kResources, "the stream of batches was closed");
}

void Handover::Put(const Batch& batch, const RunContext& run) {
  arrow::RecordBatchVector exported;
  if (batch.rows > 0)
    exported = Unwrap(arrow::TableBatchReader(ResultTable(batch)).ToRecordBatches());
  const size_t bytes = batch.rows > 0 ? batch.Bytes() + 1 : 0;
  std::unique_lock lock(mutex_);
  while (held_bytes_ >= capacity_ && !has_left_) {
    // The consumer may run other queries before it asks for more.
    const ThreadPool::Waiting waiting;
    run.CheckCancelled();
    changed_.wait_for(lock, kPollInterval);
  }
  CheckWanted();
  schema_ = batch.schema;
  had_rows_ |= batch.rows > 0;
  held_.insert(held_.end(), exported.begin(), exported.end());
  held_bytes_ += bytes;
  changed_.notify_all();
}

void Handover::Report(const Progress& progress) {
  const std::scoped_lock lock(mutex_);
  CheckWanted();
  progress_.done = progress.done;
  progress_.total = progress.total;
  // A run that waits for its consumer has not stalled.
  if (!progress.stall.empty() && held_.empty()) progress_.stall = progress.stall;
}

bool Handover::Reset() {
  const std::scoped_lock lock(mutex_);
  held_.clear();
  held_bytes_ = 0;
  had_rows_ = false;
  return !gave_rows_;
}

void Handover::End(std::exception_ptr error) {
  const std::scoped_lock lock(mutex_);
  has_ended_ = true;
  error_ = std::move(error);
  changed_.notify_all();
}

ArrowTable Handover::Take(const RunObserver& observer) {
  std::unique_lock lock(mutex_);
  const auto is_ready = [&] { return !held_.empty() || has_ended_ || has_left_; };
  while (!changed_.wait_for(lock, kPollInterval, is_ready)) {
    const Progress progress = progress_;
    progress_.stall.clear();
    lock.unlock();
    observer(progress);
    lock.lock();
  }
  if (has_left_) return nullptr;
  if (held_.empty()) {
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
    const SchemaPtr schema = std::exchange(schema_, nullptr);
    return schema && !had_rows_ ? ResultTable(Batch::Empty(schema)) : nullptr;
  }
  const arrow::RecordBatchVector taken = std::exchange(held_, {});
  held_bytes_ = 0;
  gave_rows_ = true;
  changed_.notify_all();
  lock.unlock();
  return Unwrap(arrow::Table::FromRecordBatches(taken));
}

void Handover::Leave() {
  arrow::RecordBatchVector dropped;  // Python may own it, so it is freed outside the lock.
  const std::scoped_lock lock(mutex_);
  has_left_ = true;
  dropped.swap(held_);
  changed_.notify_all();
}

OperatorSpecPtr HandoverSpec(std::shared_ptr<Handover> handover) {
  return MakeOperatorSpec<HandoverSink>("Stream", std::move(handover));
}

StreamedRun::StreamedRun(std::shared_ptr<Handover> handover, std::function<void()> run,
                         RunObserver observer)
    : handover_(std::move(handover)), observer_(std::move(observer)) {
  thread_ = std::thread([this, run = std::move(run)] {
    std::exception_ptr error;
    try {
      run();
    } catch (...) {
      error = std::current_exception();
    }
    handover_->End(std::move(error));
  });
}

ArrowTable StreamedRun::Next() {
  try {
    return handover_->Take(observer_);
  } catch (...) {
    Close();
    throw;
  }
}

void StreamedRun::Close() {
  handover_->Leave();
  std::call_once(joined_, [this] { thread_.join(); });
}

}  // namespace tammar::internal

namespace tammar {

ArrowTable BatchStream::Next() { return impl_->Next(); }
void BatchStream::Close() { impl_->Close(); }

}  // namespace tammar

#include "api/feed.h"

#include <thread>

#include "core/interrupt.h"

namespace tammar::internal {

bool Feed::Request(size_t index, const RunContext& run) {
  // The next batch is pulled too, while this one is processed.
  wanted_ = std::max(wanted_, index + 2);
  if (!is_pulling_ && !has_ended_ && batches_.size() < wanted_) {
    std::thread(&Feed::Pull, shared_from_this(), run.memory, run.settings.spill_dir).detach();
    is_pulling_ = true;
  }
  return index < batches_.size() || has_ended_;
}

bool Feed::IsReady(size_t index, const RunContext& run, const std::shared_ptr<Waker>& waker) {
  const std::scoped_lock lock(mutex_);
  const bool is_ready = Request(index, run);
  if (!is_ready) wakers_.emplace(index, waker);
  return is_ready;
}

HeldBatchPtr Feed::Take(size_t index, const RunContext& run) {
  std::unique_lock lock(mutex_);
  while (!Request(index, run)) {
    arrived_.wait_for(lock, kInterruptInterval);
    lock.unlock();
    run.CheckCancelled();
    InterruptScope::Check();
    lock.lock();
  }
  if (index >= batches_.size()) {
    if (failure_) std::rethrow_exception(failure_);
    return nullptr;
  }
  TAMMAR_CHECK(batches_[index] != nullptr);
  HeldBatchPtr batch = batches_[index];
  if (!keeps_) batches_[index] = nullptr;
  return batch;
}

std::optional<size_t> Feed::size() const {
  const std::scoped_lock lock(mutex_);
  return has_ended_ && !failure_ ? std::optional(batches_.size()) : std::nullopt;
}

HeldBatchPtr Feed::PullOne(const std::shared_ptr<MemoryBudget>& memory,
                           const std::string& spill_dir) {
  if (open_) {
    const auto open = std::exchange(open_, nullptr);
    next_ = open();
  }
  while (rest_.rows == 0) {
    if (!next_(rest_)) return nullptr;
  }
  size_t rows = std::min(rest_.rows, kUserBatchRows);
  while (rows > 1 && rest_.Slice(0, rows).Bytes() > 2 * kBatchBytes) rows /= 2;
  Batch batch = rest_.Slice(0, rows).Compact();
  rest_ = rows < rest_.rows ? rest_.Slice(rows, rest_.rows - rows) : Batch();
  return std::make_shared<const HeldBatch>(std::move(batch), memory, spill_dir);
}

void Feed::Pull(const std::shared_ptr<MemoryBudget>& memory, const std::string& spill_dir) {
  for (bool goes_on = true; goes_on;) {
    HeldBatchPtr batch;
    std::exception_ptr failure;
    try {
      batch = PullOne(memory, spill_dir);
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
    // This makes the library release its connection or its files.
    if (!batch) next_ = nullptr;
    std::unique_lock lock(mutex_);
    has_ended_ = batch == nullptr;
    failure_ = failure;
    if (batch) batches_.push_back(std::move(batch));
    const auto end = has_ended_ ? wakers_.end() : wakers_.lower_bound(batches_.size());
    const std::multimap<size_t, std::shared_ptr<Waker>> due(wakers_.begin(), end);
    wakers_.erase(wakers_.begin(), end);
    // If only this thread holds the feed, its query is over.
    goes_on = !has_ended_ && batches_.size() < wanted_ && weak_from_this().use_count() > 1;
    is_pulling_ = goes_on;
    lock.unlock();
    arrived_.notify_all();
    for (const auto& [index, waker] : due) waker->Wake();
  }
}

}  // namespace tammar::internal

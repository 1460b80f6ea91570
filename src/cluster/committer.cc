#include "cluster/committer.h"

namespace tammar::internal {

void Committer::Request(Urgency urgency) {
  const std::scoped_lock lock(mutex_);
  RequestLocked(urgency);
}

void Committer::Hurry() {
  const std::scoped_lock lock(mutex_);
  if (requested_ != Urgency::kNone) RequestLocked(Urgency::kNow);
}

void Committer::CommitAndWait() {
  std::unique_lock lock(mutex_);
  const uint64_t page = sent_ + 1;
  RequestLocked(Urgency::kNow);
  acknowledged_changed_.wait(lock, [&] { return acknowledged_ >= page || has_stopped_; });
}

void Committer::Acknowledge(uint64_t page) {
  store_->Release(page);
  const std::scoped_lock lock(mutex_);
  acknowledged_ = page;
  acknowledged_changed_.notify_all();
  Schedule();
}

void Committer::Stop() {
  const std::scoped_lock lock(mutex_);
  has_stopped_ = true;
  acknowledged_changed_.notify_all();
}

void Committer::RequestLocked(Urgency urgency) {
  if (urgency <= requested_) return;
  requested_ = urgency;
  Schedule();
}

// Sets a timer for the requested commit. It does nothing while a page is on its way, since the
// acknowledgement calls it again.
void Committer::Schedule() {
  // A commit and the packets that follow it cost as much as many thousand rows, so an output waits
  // a little for others to share them.
  constexpr std::chrono::milliseconds kLinger{25};
  if (requested_ == Urgency::kNone || acknowledged_ < sent_) return;
  const auto delay = requested_ == Urgency::kNow ? std::chrono::milliseconds() : kLinger;
  scope_.network->loop().After(delay, [weak = weak_from_this(), page = sent_ + 1] {
    if (const auto self = weak.lock()) self->Commit(page);
  });
}

void Committer::Commit(uint64_t page) {
  std::unique_lock lock(mutex_);
  // A more urgent request may have overtaken this one.
  if (page <= sent_ || has_stopped_) return;
  sent_ = page;
  requested_ = Urgency::kNone;
  JournalPage sealed = journal_->SealPage();
  lock.unlock();
  const bool is_blank = sealed.is_blank();
  if (!is_blank) scope_.report(internal::Commit{fragment_, std::move(sealed)});
  if (is_blank || !scope_.settings.fault_tolerance) Acknowledge(page);
}

}  // namespace tammar::internal

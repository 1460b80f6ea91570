#pragma once

#include <condition_variable>
#include <mutex>

namespace tammar::internal {

/// Limits how many threads of several schedulers compute at once. They take turns in the order in
/// which they asked. Thread-safe.
class ComputeSlots {
 public:
  /// Holds one of `count` slots, having waited for it. Does nothing if `slots` is null.
  class Held {
   public:
    Held(ComputeSlots* slots, int count) : slots_(slots) {
      if (slots == nullptr) return;
      std::unique_lock lock(slots->mutex_);
      const uint64_t ticket = slots->issued_++;
      slots->changed_.wait(lock, [&] { return ticket < slots->returned_ + count; });
    }
    Held(const Held&) = delete;
    Held& operator=(const Held&) = delete;
    ~Held() {
      if (slots_ == nullptr) return;
      const std::scoped_lock lock(slots_->mutex_);
      ++slots_->returned_;
      slots_->changed_.notify_all();
    }

   private:
    ComputeSlots* slots_;
  };

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  uint64_t issued_ = 0;
  uint64_t returned_ = 0;
};

}  // namespace tammar::internal

#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

namespace tammar::internal {

/// A queue without a bound, so that posting never waits. Thread-safe.
template <class Message>
class Mailbox {
 public:
  /// Does nothing once it is closed.
  void Post(Message message) {
    const std::scoped_lock lock(mutex_);
    if (is_closed_) return;
    messages_.push_back(std::move(message));
    changed_.notify_one();
  }

  /// Nothing if `timeout` passes first, or it is closed and empty.
  std::optional<Message> Take(std::chrono::milliseconds timeout = std::chrono::years(10)) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, timeout, [this] { return !messages_.empty() || is_closed_; });
    if (messages_.empty()) return std::nullopt;
    Message message = std::move(messages_.front());
    messages_.pop_front();
    return message;
  }

  void Close() {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    changed_.notify_all();
  }
  bool is_closed() const {
    const std::scoped_lock lock(mutex_);
    return is_closed_;
  }

 private:
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Message> messages_;
  bool is_closed_ = false;
};

}  // namespace tammar::internal

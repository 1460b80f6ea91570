// Runs a stream on a thread of its own.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "core/interrupt.h"
#include "storage/stream.h"

namespace tammar::internal::storage {

size_t BytesIn(const Batch& batch);
size_t BytesIn(const ArrowBatch& batch);
size_t BytesIn(const Packet& packet);

/// Opens and reads a stream on a thread that starts at once, and buffers about a megabyte of its
/// items. BytesIn must be defined for them. The thread may outlive this object, so `open` must own
/// everything that it uses.
template <class Item>
class ReadAhead final : public Stream<Item> {
 public:
  explicit ReadAhead(OpenStream<Item> open)
      : thread_([queue = queue_, open = std::move(open)] { queue->Run(open); }) {}

  ~ReadAhead() override {
    Cancel();
    std::unique_lock lock(queue_->mutex);
    const bool is_done =
        queue_->changed.wait_for(lock, std::chrono::seconds(1), [&] { return queue_->is_done; });
    lock.unlock();
    // Neither Flight nor librados can interrupt a call that has had no answer yet. A thread that
    // is stuck in one is left to end by itself.
    if (is_done) {
      thread_.join();
    } else {
      thread_.detach();
    }
  }

  bool IsReady(const std::function<void()>& wake) override {
    const std::scoped_lock lock(queue_->mutex);
    if (queue_->is_ready()) return true;
    queue_->wake = wake;
    return false;
  }

  std::optional<Item> Next() override {
    Queue& queue = *queue_;
    std::unique_lock lock(queue.mutex);
    while (!queue.changed.wait_for(lock, kInterruptInterval, [&] { return queue.is_ready(); })) {
      lock.unlock();
      InterruptScope::Check();
      lock.lock();
    }
    queue.CheckNotCancelled();
    if (queue.items.empty() && queue.failure) std::rethrow_exception(queue.failure);
    if (queue.items.empty()) return std::nullopt;
    auto [item, bytes] = std::move(queue.items.front());
    queue.items.pop_front();
    queue.bytes -= bytes;
    queue.changed.notify_all();
    return std::move(item);
  }

  void Cancel() override {
    const std::scoped_lock lock(queue_->mutex);
    queue_->is_cancelled = true;
    queue_->wake = nullptr;
    if (queue_->input) queue_->input->Cancel();
    queue_->changed.notify_all();
  }

 private:
  // The state that the reading thread shares with the consumer. `mutex` guards it.
  struct Queue {
    static constexpr size_t kBytesAhead = size_t{1} << 20;
    static constexpr size_t kBytesOfEmptyItem = 1024;

    std::mutex mutex;
    std::condition_variable changed;
    StreamPtr<Item> input;
    std::deque<std::pair<Item, size_t>> items;
    size_t bytes = 0;
    std::function<void()> wake;
    std::exception_ptr failure;
    std::atomic<bool> is_cancelled = false;
    bool is_done = false;

    bool is_ready() const { return is_cancelled || is_done || !items.empty(); }
    void CheckNotCancelled() const {
      if (is_cancelled) Fail(Fault::kResources, "the read was cancelled");
    }

    void Run(const OpenStream<Item>& open) {
      std::exception_ptr thrown;
      try {
        const InterruptScope interrupts([this] { CheckNotCancelled(); });
        Fill(open());
      } catch (...) {
        thrown = std::current_exception();
      }
      std::unique_lock lock(mutex);
      input.reset();
      failure = thrown;
      is_done = true;
      WakeConsumer(lock);
    }

    void Fill(const StreamPtr<Item>& opened) {
      std::unique_lock lock(mutex);
      input = opened;
      while (true) {
        changed.wait(lock, [&] { return is_cancelled || bytes < kBytesAhead; });
        if (is_cancelled) return;
        lock.unlock();
        std::optional<Item> item = opened->Next();
        if (!item) return;
        const size_t size = kBytesOfEmptyItem + BytesIn(*item);
        lock.lock();
        bytes += size;
        items.emplace_back(*std::move(item), size);
        WakeConsumer(lock);
        lock.lock();
      }
    }

    // Wakes the consumer. It leaves `lock` unlocked, because `wake` takes the scheduler's lock.
    void WakeConsumer(std::unique_lock<std::mutex>& lock) {
      const std::function<void()> waiting = std::exchange(wake, nullptr);
      lock.unlock();
      changed.notify_all();
      if (waiting) waiting();
    }
  };

  std::shared_ptr<Queue> queue_ = std::make_shared<Queue>();
  std::thread thread_;
};

template <class Item>
StreamPtr<Item> OnThread(OpenStream<Item> open) {
  return std::make_shared<ReadAhead<Item>>(std::move(open));
}

}  // namespace tammar::internal::storage

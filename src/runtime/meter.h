// Counts what operators do, in a way that another thread can read while they run.
#pragma once

#include <atomic>
#include <chrono>
#include <forward_list>

#include "core/memory_budget.h"
#include "core/thread_spill.h"
#include "runtime/activity.h"

namespace tammar::internal {

/// A thread's clock and its count of spilled bytes, at one moment.
struct MeterReading {
  static MeterReading Now() {
    return {std::chrono::steady_clock::now().time_since_epoch(), BytesSpilledByThread()};
  }

  std::chrono::nanoseconds time;
  size_t spilled;
};

/// One channel's counters in a Meter. Only one thread at a time writes them, and they have a cache
/// line to themselves, so counting takes plain stores and no locked instruction.
class alignas(64) ChannelCounters {
 public:
  /// Notes that a call of the operator began at `since`, so that a long call shows before it ends.
  void Enter(const MeterReading& since) {
    entered_.store(since.time.count(), std::memory_order_release);
  }
  /// Ends the call: adds the time and the spilled bytes from `since` on, and sets `since` to now.
  void Leave(MeterReading& since) {
    const MeterReading now = MeterReading::Now();
    entered_.store(0, std::memory_order_release);
    Increase(nanos_, (now.time - since.time).count());
    Increase(spilled_, static_cast<int64_t>(now.spilled - since.spilled));
    since = now;
  }
  void AddRows(size_t rows) { Increase(rows_, static_cast<int64_t>(rows)); }

  /// Any thread may call it.
  void AddTo(OperatorActivity& sum) const;

 private:
  static void Increase(std::atomic<int64_t>& count, int64_t amount) {
    count.store(count.load(std::memory_order_relaxed) + amount, std::memory_order_release);
  }

  std::atomic<int64_t> rows_ = 0;
  std::atomic<int64_t> nanos_ = 0;
  std::atomic<int64_t> spilled_ = 0;
  std::atomic<int64_t> entered_ = 0;  // 0 outside a call.
};

/// What one reader or operator has done, over all its channels.
class Meter {
 public:
  /// The counters live as long as the meter. All channels must be added before the first Read.
  ChannelCounters& AddChannel() { return channels_.emplace_front(); }
  MemoryMeter& memory() { return memory_; }
  /// Counts bytes that overflowed from the operator's inboxes to disk. Thread-safe.
  void AddOverflow(size_t bytes) { overflow_ += bytes; }

  /// Thread-safe.
  OperatorActivity Read() const;

 private:
  std::forward_list<ChannelCounters> channels_;
  MemoryMeter memory_;
  std::atomic<size_t> overflow_ = 0;
};

}  // namespace tammar::internal

// Accounting for the memory that operators hold, which tells them when to spill.
#pragma once

#include <atomic>
#include <cstddef>

namespace tammar::internal {

/// The bytes that the joins, aggregates, sorts and queues of one run may hold. The limit is
/// compared with the total of all budgets in the process (see core/process_memory.h). Thread-safe.
class MemoryBudget {
 public:
  explicit MemoryBudget(size_t limit) : limit_(limit) {}

  size_t limit() const { return limit_; }
  size_t used() const { return used_; }

 private:
  friend class Reservation;

  const size_t limit_;
  std::atomic<size_t> used_ = 0;
};

/// The bytes that one operator holds over all its channels, for its statistics. Thread-safe.
struct MemoryMeter {
  std::atomic<size_t> held = 0;
  std::atomic<size_t> peak = 0;
};

/// One holder's share of a budget, returned on destruction. The budget and the meter must outlive
/// it. Not thread-safe.
class Reservation {
 public:
  Reservation(MemoryBudget& budget, MemoryMeter& meter) : budget_(budget), meter_(meter) {}
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() { Resize(0); }

  size_t bytes() const { return bytes_; }

  /// Records that the holder now has `bytes`. Returns false if the budget is overdrawn, and the
  /// holder should then spill. The answer depends on other threads: pass it through
  /// ChannelContext::Decide before it changes any output.
  bool Resize(size_t bytes);

 private:
  MemoryBudget& budget_;
  MemoryMeter& meter_;
  size_t bytes_ = 0;
};

/// Returns the memory of this machine, or the limit of the container or of `ulimit` if that is
/// lower.
size_t MachineMemory();

}  // namespace tammar::internal

#pragma once

#include <chrono>
#include <cstdint>

namespace tammar::internal {

/// Notices that a count of moves has stopped growing. Not thread-safe.
class Watchdog {
 public:
  explicit Watchdog(double seconds) : patience_(seconds) {}

  /// True once for each stall.
  bool Barks(uint64_t moves) {
    if (moves != moves_) {
      moves_ = moves;
      since_ = Clock::now();
      has_barked_ = false;
    }
    if (has_barked_ || Clock::now() - since_ < patience_) return false;
    return has_barked_ = true;
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::chrono::duration<double> patience_;
  uint64_t moves_ = 0;
  Clock::time_point since_ = Clock::now();
  bool has_barked_ = false;
};

}  // namespace tammar::internal

#pragma once

#include <chrono>
#include <cstdint>

namespace tammar::internal {

/// Notices when a counter of progress, such as Activity::moves, has stopped growing. Not
/// thread-safe.
class Watchdog {
 public:
  explicit Watchdog(double seconds) : timeout_(seconds) {}

  /// Returns true once for each time that `moves` has stayed the same for the timeout.
  bool DetectStall(uint64_t moves) {
    if (moves != moves_) {
      moves_ = moves;
      since_ = Clock::now();
      has_reported_ = false;
    }
    if (has_reported_ || Clock::now() - since_ < timeout_) return false;
    has_reported_ = true;
    return true;
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::chrono::duration<double> timeout_;
  uint64_t moves_ = 0;
  Clock::time_point since_ = Clock::now();
  bool has_reported_ = false;
};

}  // namespace tammar::internal

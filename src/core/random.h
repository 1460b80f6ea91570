// Random numbers that are the same when recovery replays a step.
#pragma once

#include <cstdint>

namespace tammar::internal {

/// While it lives, this thread's random numbers come from `state`, which they advance.
class RandomScope {
 public:
  explicit RandomScope(uint64_t& state);
  RandomScope(const RandomScope&) = delete;
  RandomScope& operator=(const RandomScope&) = delete;
  ~RandomScope();

 private:
  uint64_t* outer_;
};

/// Returns 64 random bits. Outside any RandomScope they come from the system, and cannot be
/// repeated.
uint64_t NextRandom();

}  // namespace tammar::internal

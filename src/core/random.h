// Random numbers that a replay repeats.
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

/// Outside any scope, they come from the system and cannot be repeated.
uint64_t NextRandom();

}  // namespace tammar::internal

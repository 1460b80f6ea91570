// Chooses vector instructions at run time. The package itself is compiled for the baseline CPU.
#pragma once

#include <atomic>

namespace tammar::internal {

/// Whether AVX2 and BMI2 code runs. Starts as what the CPU has, or false with the environment
/// variable TAMMAR_SIMD=portable. Tests clear it to compare the paths.
extern std::atomic<bool> avx2_enabled;

inline bool UseAvx2() { return avx2_enabled.load(std::memory_order_relaxed); }

#ifdef __x86_64__
/// Marks a function that may only be called when UseAvx2().
#define TAMMAR_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt,lzcnt")))
#else
#define TAMMAR_AVX2
#endif

template <class Loop>
TAMMAR_AVX2 __attribute__((flatten, noinline)) auto RunWithAvx2(Loop loop) {
  return loop();
}

/// Runs `loop`, compiled once for AVX2 and once for the baseline. Everything that it calls is
/// inlined, so keep it to a tight loop, and capture by value so that stores cannot alias captures.
template <class Loop>
auto Vectorized(Loop loop) {
  return UseAvx2() ? RunWithAvx2(loop) : loop();
}

/// The cores that this process may run on.
int AvailableCores();

}  // namespace tammar::internal

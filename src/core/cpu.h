// Chooses vector instructions at run time. The package itself is compiled for the baseline CPU.
#pragma once

#include <atomic>
#include <cstdint>

namespace tammar::internal {

/// Each level includes those before it. AVX-512 counts only with VBMI2, which rules out the early
/// processors that lower their clock for it.
enum class Simd : uint8_t { kPortable, kAvx2, kAvx512 };

/// Starts as the most that the CPU has, or less with the environment variable TAMMAR_SIMD set to
/// "portable" or "avx2". Tests lower it to compare the paths.
extern std::atomic<Simd> simd_level;

inline bool UseAvx2() { return simd_level.load(std::memory_order_relaxed) >= Simd::kAvx2; }
inline bool UseAvx512() { return simd_level.load(std::memory_order_relaxed) >= Simd::kAvx512; }

#ifdef __x86_64__
/// These mark a function that may only be called when UseAvx2(), or UseAvx512().
#define TAMMAR_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt,lzcnt")))
#define TAMMAR_AVX512                                                         \
  __attribute__((                                                             \
      target("avx2,bmi,bmi2,popcnt,lzcnt,avx512f,avx512bw,avx512dq,avx512vl," \
             "avx512vbmi,avx512vbmi2")))
#else
#define TAMMAR_AVX2
#define TAMMAR_AVX512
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

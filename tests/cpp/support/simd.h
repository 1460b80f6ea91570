#pragma once

#include <algorithm>
#include <array>

#include "core/cpu.h"

namespace tammar::internal {

inline constexpr std::array kSimdLevels = {Simd::kPortable, Simd::kAvx2, Simd::kAvx512};

/// While it lives, the process uses no instructions above `most`, and none that the CPU lacks.
class SimdLimit {
 public:
  explicit SimdLimit(Simd most) : before_(simd_level.exchange(std::min(most, simd_level.load()))) {}
  SimdLimit(const SimdLimit&) = delete;
  SimdLimit& operator=(const SimdLimit&) = delete;
  ~SimdLimit() { simd_level = before_; }

 private:
  Simd before_;
};

}  // namespace tammar::internal

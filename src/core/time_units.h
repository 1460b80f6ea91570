// The lengths of the units that times and intervals count in.
#pragma once

#include <cstdint>

namespace tammar::internal {

inline constexpr int64_t kSecondsPerDay = 86'400;
inline constexpr int64_t kMicrosPerSecond = 1'000'000;
inline constexpr int64_t kMicrosPerDay = kSecondsPerDay * kMicrosPerSecond;
inline constexpr int64_t kNanosPerSecond = 1'000'000'000;
inline constexpr int64_t kNanosPerDay = kSecondsPerDay * kNanosPerSecond;
/// SQL counts a month as this many days where it compares or divides intervals.
inline constexpr int64_t kDaysPerMonth = 30;

}  // namespace tammar::internal

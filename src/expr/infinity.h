// Infinite dates and timestamps. As in DuckDB, 'infinity' is the largest integer of the layout, in
// any unit, and '-infinity' is its opposite. So they compare and sort with no help.
#pragma once

#include <limits>

#include "expr/numeric.h"

namespace tammar::internal {

/// T is int32_t for a date, and int64_t for a timestamp.
template <class T>
inline constexpr T kInfiniteTime = std::numeric_limits<T>::max();

template <class T>
bool IsFiniteTime(T time) {
  return (time != kInfiniteTime<T>)&(time != -kInfiniteTime<T>);
}

/// The infinity that has the sign of `time`.
template <class T>
T InfiniteTimeLike(int64_t time) {
  return time > 0 ? kInfiniteTime<T> : -kInfiniteTime<T>;
}

inline std::string FormatInfinity(int64_t time) { return time > 0 ? "infinity" : "-infinity"; }

/// Returns nullopt unless `time` lies between the infinities.
template <class T>
std::optional<T> IfFiniteTime(Int128 time) {
  if (time <= -kInfiniteTime<T> || time >= kInfiniteTime<T>) return std::nullopt;
  return static_cast<T>(time);
}

/// Throws a data error unless `time` lies between the infinities.
template <class T>
T CheckedTime(Int128 time) {
  const std::optional<T> finite = IfFiniteTime<T>(time);
  if (!finite) {
    Fail(Fault::kData, std::is_same_v<T, int32_t> ? "a date" : "a timestamp", " is out of range");
  }
  return *finite;
}

}  // namespace tammar::internal

// Distances and tolerances on the time axis of an as-of join.
#pragma once

#include "ops/ordered/asof.h"

namespace tammar::internal {

/// Measures the distance between two times, which are given as their ordinals (graph/order.h).
class AsofAxis {
 public:
  /// Throws a query error if `type` has no distances, or `tolerance` does not suit it.
  AsofAxis(const Type& type, const AsofOptions::Tolerance& tolerance);

  /// The result is exact for all 64-bit integers.
  long double Distance(int64_t earlier, int64_t later) const {
    if (earlier == later) return 0;
    if (is_float_) return FloatOfOrdinal(later) - FloatOfOrdinal(earlier);
    return static_cast<long double>(later) - static_cast<long double>(earlier);
  }
  bool Tolerates(int64_t earlier, int64_t later) const {
    return !tolerance_ || Distance(earlier, later) <= *tolerance_;
  }

 private:
  bool is_float_;
  std::optional<long double> tolerance_;
};

}  // namespace tammar::internal

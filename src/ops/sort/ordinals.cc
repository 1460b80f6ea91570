#include "ops/sort/ordinals.h"

#include <algorithm>
#include <cmath>

#include "ops/aggregate/column_access.h"

namespace tammar::internal {
namespace {

template <class T>
int64_t OrdinalOf(const T& value) {
  if constexpr (std::is_same_v<T, StringView>) {
    uint64_t prefix = 0;
    std::memcpy(&prefix, value.data(), std::min(sizeof prefix, value.view().size()));
    return static_cast<int64_t>(__builtin_bswap64(prefix)) ^ INT64_MIN;
  } else if constexpr (std::is_same_v<T, double>) {
    if (std::isnan(value)) return INT64_MAX;
    // The sum turns -0.0 into 0.0. The bits of negative numbers rise as the numbers fall.
    const auto bits = std::bit_cast<int64_t>(value + 0.0);
    return bits < 0 ? bits ^ INT64_MAX : bits;
  } else {
    return static_cast<int64_t>(std::clamp<Int128>(value, INT64_MIN, INT64_MAX));
  }
}

}  // namespace

std::vector<int64_t> OrdinalsOf(const Column& values) {
  std::vector<int64_t> ordinals(values.size());
  VisitLayout(values.type().layout(), [&]<class T>() {
    WithValues<T>(values, [out = ordinals.data(), size = ordinals.size()](auto at) {
      for (size_t row = 0; row < size; ++row) out[row] = OrdinalOf<T>(at(row));
    });
  });
  return ordinals;
}

}  // namespace tammar::internal

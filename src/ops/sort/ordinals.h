#pragma once

#include "core/column.h"

namespace tammar::internal {

/// Whether different values of the layout always get different ordinals.
inline bool HasExactOrdinals(Layout layout) {
  return layout != Layout::kString && layout != Layout::kInt128;
}

/// For each row an integer that never falls as the value rises, and is the same for equal values.
/// That of a null means nothing. `values` is in comparable form (core/comparable.h).
std::vector<int64_t> OrdinalsOf(const Column& values);

}  // namespace tammar::internal

#pragma once

#include "ops/aggregate/function.h"

namespace tammar::internal {

/// As SortedGroups, but it finds only the ranks that are asked for, each in linear time. Null
/// unless the values have 32 or 64 bits and come without counts. `state` outlives it.
std::unique_ptr<RankedGroups> SelectInGroups(const FinalState& state);

}  // namespace tammar::internal

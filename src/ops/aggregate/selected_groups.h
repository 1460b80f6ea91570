// Ranks the values of groups by quickselect, which is cheaper than sorting them.
#pragma once

#include "ops/aggregate/function.h"

namespace tammar::internal {

/// As SortedGroups, but it finds only the ranks that are asked for, each in linear time. Returns
/// null unless the values have 32 or 64 bits and come without counts. `state` must outlive the
/// result.
std::unique_ptr<RankedGroups> SelectInGroups(const FinalState& state);

}  // namespace tammar::internal

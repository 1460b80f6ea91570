// Chooses the bounds of a range partitioning from samples.
#pragma once

#include "graph/adaptive.h"
#include "ops/sort/row_compare.h"

namespace tammar::internal {

/// Returns at most `count` ranges that hold about equal shares of the rows that `input` has
/// sampled. Each column of the samples is a key, with its entry in `orders`. Equal keys lie in one
/// range.
std::shared_ptr<const KeyRanges> EvenRanges(const InputStatistics& input,
                                            const std::vector<SortOrder>& orders, int count);

}  // namespace tammar::internal

// SQL's samples. Each row gets a random key, and the least keys win.
#pragma once

#include "plan/plan.h"

namespace tammar::internal {

/// With a seed, a sample's rows follow from it and from the input alone. Without one, they follow
/// from the run's own seed, as random() does.
using SampleSeed = std::optional<int64_t>;

/// `count` of the rows, or all if they are fewer.
PlanPtr SampleRows(const PlanPtr& plan, size_t count, SampleSeed seed);

/// Each row with a probability of `share`, which is from 0 to 1.
PlanPtr SampleEachRow(const PlanPtr& plan, double share, SampleSeed seed);

/// That share of the rows, rounded to the nearest count.
PlanPtr SampleShare(const PlanPtr& plan, double share, SampleSeed seed);

}  // namespace tammar::internal

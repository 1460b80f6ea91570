// Plans of USING SAMPLE and TABLESAMPLE. Each row gets a random key, and the rows with the least
// keys are kept.
#pragma once

#include "plan/plan.h"

namespace tammar::internal {

/// With a seed, a sample's rows follow from it and from the input alone. Without one, they follow
/// from the run's own seed, as random() does.
using SampleSeed = std::optional<int64_t>;

/// Keeps `count` rows, or all if there are fewer.
PlanPtr SampleRows(const PlanPtr& plan, size_t count, SampleSeed seed);

/// Keeps each row with the probability `share`, which is from 0 to 1.
PlanPtr SampleEachRow(const PlanPtr& plan, double share, SampleSeed seed);

/// Keeps exactly that share of the rows, rounded to the nearest count.
PlanPtr SampleShare(const PlanPtr& plan, double share, SampleSeed seed);

}  // namespace tammar::internal

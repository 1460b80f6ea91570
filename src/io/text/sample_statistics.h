#pragma once

#include "io/table.h"

namespace tammar::internal {

/// Rough statistics of a column of `rows` rows, from a sample of it in the order of the data.
/// A null `sample` tells nothing.
ColumnStatistics EstimateStatistics(const VectorPtr& sample, double rows);

}  // namespace tammar::internal

#pragma once

#include "io/table.h"

namespace tammar::internal {

/// Estimates the statistics of a column of `rows` rows from a sample, which is in the order of the
/// data. A null `sample` gives empty statistics.
ColumnStatistics EstimateStatistics(const VectorPtr& sample, double rows);

}  // namespace tammar::internal

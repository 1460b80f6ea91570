// Accumulators that keep all rows of each group, for DISTINCT, ORDER BY and functions such as
// median.
#pragma once

#include "ops/aggregate/accumulator.h"

namespace tammar::internal {

/// Makes an accumulator whose state is a list for each column. If `distinct_columns` is not 0, it
/// keeps only the first of a group's rows that agree in that many leading columns.
AccumulatorPtr MakeRowCollector(std::span<const Type> types, size_t distinct_columns, bool collide);

/// Makes an accumulator that takes values and BIGINT counts. Its state is a list of each group's
/// distinct values, and a list of their total counts.
AccumulatorPtr MakeValueCounter(const Type& type, bool collide);

}  // namespace tammar::internal

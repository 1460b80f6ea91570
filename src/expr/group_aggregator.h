// Lets scalar functions use the aggregate functions, which lie in a higher layer.
#pragma once

#include "core/batch.h"
#include "expr/expr.h"

namespace tammar::internal {

/// Returns the result of `call` for each of `count` groups, where `groups` has the group of each
/// row. If `count` is 0, it only checks the call and finds its type.
using GroupAggregator = Column (*)(const AggregateCall& call, const Batch& rows,
                                   std::span<const uint32_t> groups, size_t count);

/// The aggregates set it while the program starts. Null in a program that is linked without them.
inline GroupAggregator group_aggregator = nullptr;

}  // namespace tammar::internal

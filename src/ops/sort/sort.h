#pragma once

#include <optional>

#include "expr/expr.h"
#include "graph/operator.h"

namespace tammar::internal {

struct SortOptions {
  std::vector<SortKey> keys;
  /// Keeps only this many of the first rows, and holds little more than that.
  std::optional<size_t> limit;
};

/// Sorts one channel's input, spilling when it must. Ties go by ChannelContext::origin, and then
/// by order of arrival.
OperatorSpecPtr SortSpec(SortOptions options);

}  // namespace tammar::internal

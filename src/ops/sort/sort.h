// ORDER BY and top-N for the rows of one channel.
#pragma once

#include <optional>

#include "expr/expr.h"
#include "graph/operator.h"
#include "graph/top_bound.h"

namespace tammar::internal {

struct SortOptions {
  std::vector<SortKey> keys;
  /// If set, only the first rows are kept, and the operator holds little more than that many.
  std::optional<size_t> limit;
  /// If not empty, each row's origin comes out in a last column of this name, so that a later sort
  /// of several channels' rows can break ties the same way.
  std::string origin_column;
  /// Whether the input's last column holds each row's origin, as AddOriginSpec gives it. That
  /// column is not emitted.
  bool takes_origin_column = false;
  /// If set, the sort tightens the TopBound of this name as it finds better rows, so that a scan
  /// can skip the others. It needs a limit.
  RuntimeFilterId bound;
};

/// Sorts one channel's input, spilling when it must. Ties go by ChannelContext::origin, and then
/// by order of arrival.
OperatorSpecPtr SortSpec(SortOptions options);

}  // namespace tammar::internal

#pragma once

#include <optional>

#include "expr/expr.h"
#include "graph/operator.h"
#include "graph/top_bound.h"

namespace tammar::internal {

struct SortOptions {
  std::vector<SortKey> keys;
  /// Keeps only this many of the first rows, and holds little more than that.
  std::optional<size_t> limit;
  /// If not empty, each row's origin comes out in a last column of this name, so that a later sort
  /// of several channels' rows can break ties the same way.
  std::string origin_column;
  /// Whether the input's last column holds each row's origin, as AddOriginSpec gives it. That
  /// column is not emitted.
  bool takes_origin_column = false;
  /// If set, there is a limit, and it tightens the TopBound of this name.
  RuntimeFilterId bound;
};

/// Sorts one channel's input, spilling when it must. Ties go by ChannelContext::origin, and then
/// by order of arrival.
OperatorSpecPtr SortSpec(SortOptions options);

}  // namespace tammar::internal

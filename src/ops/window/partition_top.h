// A filter that runs before the window of a top-N-per-group query, such as `QUALIFY row_number()
// OVER (...) <= 3`, so that far fewer rows have to be sorted.
#pragma once

#include "expr/expr.h"
#include "graph/operator.h"

namespace tammar::internal {

struct PartitionTopOptions {
  std::vector<std::string> partition;
  /// The first key of the order within a partition. Without it, rows go by origin and arrival.
  std::optional<SortKey> key;
  size_t rows = 1;
  /// Each row's origin comes out in a last column of this name, since the row may be emitted after
  /// its work item is over.
  std::string origin_column;
};

/// Drops most of a channel's rows that have at least `rows` rows of their partition before them,
/// and drops no other row. The remaining rows keep their order. It needs no more memory than it is
/// given, and stops looking if it finds little to drop.
OperatorSpecPtr PartitionTopSpec(PartitionTopOptions options);

}  // namespace tammar::internal

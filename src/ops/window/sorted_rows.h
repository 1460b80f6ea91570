// Sorts rows by keys other than the window's.
#pragma once

#include "graph/context.h"
#include "ops/sort/row_compare.h"

namespace tammar::internal {

/// Rows in the order of some keys, with their groups of peers. The sort is stable.
struct SortedRows {
  /// `keys` is not empty, and need not be in comparable form.
  SortedRows(std::vector<Column> keys, const std::vector<SortOrder>& orders, const RunContext& run);

  size_t peer_groups() const { return peer_starts.size() - 1; }

  IndicesPtr rows;
  /// For each row, the number of its group of peers.
  std::vector<uint32_t> peers;
  /// Where in `rows` each group of peers starts, and then the number of rows.
  std::vector<uint32_t> peer_starts;
};

}  // namespace tammar::internal

// Sorts rows that are in memory. Keys must be in comparable form (core/comparable.h).
#pragma once

#include "expr/expr.h"
#include "graph/context.h"
#include "ops/sort/row_compare.h"

namespace tammar::internal {

std::vector<SortOrder> OrdersOf(std::span<const SortKey> keys);

/// The rows in order, where each stays within its segment [offsets[i], offsets[i + 1]). The
/// offsets run from 0 to the number of rows. Stable. Checks `run` for cancellation.
std::shared_ptr<Indices> SortSegments(std::span<const Column> keys,
                                      std::span<const SortOrder> orders,
                                      std::span<const uint32_t> offsets, const RunContext& run);

/// The working memory of a sort.
inline constexpr size_t kSortBytesPerRow = 28;

}  // namespace tammar::internal

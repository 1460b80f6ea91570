// Sorts rows that are in memory. Keys must be in comparable form (core/comparable.h).
#pragma once

#include "expr/expr.h"
#include "graph/context.h"
#include "ops/sort/row_compare.h"

namespace tammar::internal {

std::vector<SortOrder> OrdersOf(std::span<const SortKey> keys);

/// Sorts each segment [offsets[i], offsets[i + 1]) of the rows by itself, and returns the row
/// numbers in their new order. The offsets run from 0 to the number of rows. The sort is stable,
/// and checks `run` for cancellation.
std::shared_ptr<Indices> SortSegments(std::span<const Column> keys,
                                      std::span<const SortOrder> orders,
                                      std::span<const uint32_t> offsets, const RunContext& run);

/// Sorts all the keys' `rows` rows as one segment.
std::shared_ptr<Indices> SortRows(std::span<const Column> keys, std::span<const SortOrder> orders,
                                  size_t rows, const RunContext& run);

/// The working memory that a sort needs for each row.
inline constexpr size_t kSortBytesPerRow = 28;

}  // namespace tammar::internal

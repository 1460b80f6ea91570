// What the functions of a row's position share, whether they go by the window's order or their own.
#pragma once

#include "ops/window/kernel.h"

namespace tammar::internal {

/// The position of a row among some sorted rows. All numbers count from the first of those rows.
struct RankPosition {
  uint32_t row;
  uint32_t rows;
  uint32_t peer_group;
  uint32_t first_peer;
  uint32_t end_peer;
};

inline int64_t RowNumberAt(const RankPosition& at) { return at.row + 1; }
inline int64_t RankAt(const RankPosition& at) { return at.first_peer + 1; }
inline int64_t DenseRankAt(const RankPosition& at) { return at.peer_group + 1; }
inline double PercentRankAt(const RankPosition& at) {
  return at.rows > 1 ? static_cast<double>(at.first_peer) / (at.rows - 1) : 0;
}
inline double CumulativeShareAt(const RankPosition& at) {
  return at.rows > 0 ? static_cast<double>(at.end_peer) / at.rows : 0;
}

/// The result of ntile for row `row` of `rows`. Throws a data error unless `tiles` is positive.
int64_t TileAt(int64_t row, int64_t rows, int64_t tiles);

/// Returns an argument that counts rows or tiles as a BIGINT, or 1 if it is absent.
ExprPtr CountArgument(const AggregateCall& call, size_t index);

/// The value, the offset and the default of lag or lead.
std::vector<ExprPtr> NeighbourArguments(const AggregateCall& call, const Schema& input);
/// Reads an offset of lag or lead, clamped to a distance that no partition exceeds.
inline int64_t OffsetAt(const Column& offsets, size_t row) {
  constexpr int64_t kFar = UINT32_MAX;
  return std::clamp<int64_t>(offsets.At<int64_t>(row), -kFar, kFar);
}

// For calls with an ORDER BY of their own, which see the rows of their frame in that order.
WindowKernelPtr BindOrderedRank(const WindowBinding& binding);
WindowKernelPtr BindOrderedLag(const WindowBinding& binding);
WindowKernelPtr BindOrderedLead(const WindowBinding& binding);
WindowKernelPtr BindOrderedNth(const WindowBinding& binding);
WindowKernelPtr BindOrderedLast(const WindowBinding& binding);

WindowKernelPtr BindFill(const WindowBinding& binding);

}  // namespace tammar::internal

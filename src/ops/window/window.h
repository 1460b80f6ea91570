// SQL's window functions.
//
// The operator sorts its input by the PARTITION BY and ORDER BY keys, with the ordinary sort, which
// can spill. It then holds sorted rows until they make up whole partitions (partitions.h), and has
// a kernel (kernel.h) compute each function for all of those at once:
//
//   sort -> whole partitions -> FrameFinder -> a range of rows for each row -> kernel -> a column
//
// Ranks and offsets need only the bounds of partitions and peers. Aggregates combine states in a
// segment tree (state_tree.h), so a wide frame costs little more than a narrow one. Medians and
// their like keep counts as the frame slides (sliding_counts.h).
//
// A partition that does not fit in memory goes to disk (large_partition.h), and each kernel has a
// second form that computes it a block at a time.
//
// If the input already has the window's order, the planner uses ops/running where it can.
#pragma once

#include "expr/expr.h"
#include "graph/operator.h"

namespace tammar::internal {

struct FrameBound {
  enum class Kind : uint8_t { kUnbounded, kPreceding, kCurrentRow, kFollowing };
  Kind kind = Kind::kUnbounded;
  /// How far a preceding or following bound lies from the row.
  ExprPtr offset;
};

/// The rows of its partition that a function sees. The default is SQL's.
struct WindowFrame {
  enum class Unit : uint8_t { kRows, kRange, kGroups };
  enum class Exclusion : uint8_t { kNone, kCurrentRow, kGroup, kTies };
  Unit unit = Unit::kRange;
  FrameBound start;
  FrameBound end{FrameBound::Kind::kCurrentRow};
  Exclusion exclusion = Exclusion::kNone;
};

struct WindowFunction {
  /// The name of the column that it adds.
  std::string name;
  /// Any aggregate, or one of row_number, rank, dense_rank, percent_rank, cume_dist, ntile, lag,
  /// lead, first_value, last_value, nth_value and fill.
  AggregateCall call;
  WindowFrame frame;
  bool ignore_nulls = false;
};

struct WindowOptions {
  std::vector<ExprPtr> partition;
  std::vector<SortKey> order;
  std::vector<WindowFunction> functions;
};

/// Emits one channel's input, in any order, with a column added for each function. The channel
/// must get all rows of a partition. Ties go by ChannelContext::origin, then by order of arrival.
OperatorSpecPtr WindowSpec(const WindowOptions& options);

/// The type of the result, which is unknown if that of an argument is. Throws a query error for an
/// unknown function, wrong arguments or a frame that does not suit `order`.
Type TypeOf(const WindowFunction& function, const std::vector<SortKey>& order, const Schema& input);

}  // namespace tammar::internal

// SQL's window functions.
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
  /// Of the column that it adds.
  std::string name;
  /// Any aggregate, or row_number, rank, dense_rank, percent_rank, cume_dist, ntile, lag, lead,
  /// first_value, last_value or nth_value.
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

/// Throws a query error for an unknown function, wrong arguments or a frame that does not suit
/// `order`. Unknown if an argument is.
Type TypeOf(const WindowFunction& function, const std::vector<SortKey>& order, const Schema& input);

}  // namespace tammar::internal

// What the binder and the rules may know about window functions.
#pragma once

#include "ops/window/window.h"

namespace tammar::internal {

/// Whether `name` is a function that needs OVER. Aggregates are not: see IsAggregateFunction.
bool IsWindowFunction(std::string_view name);
/// All names, aliases included.
std::vector<std::string> WindowFunctionNames();

/// Which measure of its row's position a function gives, if it needs only the ranks and the number
/// of rows.
enum class RankMeasure : uint8_t {
  kNone,
  kRowNumber,
  kRank,
  kPercentRank,
  kCumulativeShare,
  kTile,
};
RankMeasure RankMeasureOf(const AggregateCall& call);

/// Whether the call may have IGNORE NULLS or RESPECT NULLS.
bool TakesNullTreatment(const AggregateCall& call);

/// Whether the call goes through its whole partition in an order of its own. The planner must then
/// make that the window's order.
bool IgnoresWindowOrder(const AggregateCall& call);

/// Prints the call, its frame unless that is the default, and its name.
std::string ToSql(const WindowFunction& function);

}  // namespace tammar::internal

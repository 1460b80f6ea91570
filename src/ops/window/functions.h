// What the binder and the rules may know about window functions.
#pragma once

#include "ops/window/window.h"

namespace tammar::internal {

/// Whether `name` is a function that needs OVER. Aggregates are not: see IsAggregateFunction.
bool IsWindowFunction(std::string_view name);
/// Aliases included.
std::vector<std::string> WindowFunctionNames();

/// What a function tells of its row's place, if it needs only the ranks and the number of rows.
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

/// Whether the call goes through its whole partition in an order of its own. That must then be made
/// the window's order.
bool IgnoresWindowOrder(const AggregateCall& call);

/// The call, its frame unless that is the default, and its name.
std::string ToSql(const WindowFunction& function);

}  // namespace tammar::internal

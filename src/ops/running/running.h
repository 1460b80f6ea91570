// Running functions: window functions whose frames end at the current row.
//
// On rows that arrive in order they need no sort. They take one pass, with a state for each key.
#pragma once

#include "expr/expr.h"
#include "graph/operator.h"

namespace tammar::internal {

/// These two exist only as running functions. The arguments are (value, alpha, adjusts,
/// ignores_nulls): see Decay in kernels.h.
inline const std::string kDecayingMean = "ewm_mean";
/// It takes the same arguments, and then whether the variance is biased.
inline const std::string kDecayingVariance = "ewm_var";
inline bool IsDecayFunction(const std::string& name) {
  return name == kDecayingMean || name == kDecayingVariance;
}

struct RunningFunction {
  /// The name of the column that it adds.
  std::string name;
  AggregateCall call;
  /// How far the frame reaches back from its row, in rows or in ticks. If unset, it starts at the
  /// key's first row.
  std::optional<int64_t> reach;
  /// Whether the frame goes by time, and so also holds later rows of the same time.
  bool is_by_time = false;
  bool ignore_nulls = false;
};

/// Whether there is a kernel for `function`. Its call must have been checked.
bool CanRun(const RunningFunction& function, const Schema& input);
Type TypeOf(const RunningFunction& function, const Schema& input);

struct RunningOptions {
  std::vector<std::string> keys;
  /// If a frame goes by time, the column by which the rows ascend, with nulls last. Its type must
  /// have exact ordinals.
  std::string time;
  std::vector<RunningFunction> functions;
};

/// Takes an ordered stream (graph/order.h), and emits its rows with a column added for each
/// function. A channel must get all rows of its keys.
OperatorSpecPtr RunningSpec(const RunningOptions& options);

}  // namespace tammar::internal

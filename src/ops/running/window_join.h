// The window join: each left row takes aggregates of the right rows of its key around its time.
#pragma once

#include "ops/ordered/asof.h"
#include "ops/running/running.h"

namespace tammar::internal {

struct WindowJoinOptions {
  /// The keys of both sides have the same types.
  AsofOptions::Side left;
  AsofOptions::Side right;
  /// The type in which the times are compared. It must have exact ordinals.
  Type time_type;
  /// A left row's frame ends this many ticks after its time, which may be negative.
  int64_t ahead = 0;
  /// Aggregates over the right columns, with one argument each. Their frames reach back by time
  /// from that end.
  std::vector<RunningFunction> functions;
};

std::string Describe(const WindowJoinOptions& options);

/// Takes the left rows on stream 0 and the right ones on stream 1, each an ordered stream by its
/// time. Emits every left row in its order, with a column added for each function. Null keys and
/// times match nothing.
OperatorSpecPtr WindowJoinSpec(const WindowJoinOptions& options);

}  // namespace tammar::internal

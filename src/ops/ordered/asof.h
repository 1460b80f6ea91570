// The as-of join: each left row takes the right row of its key that is closest in time.
//
// It is typical of the ordered operators, which are those in this folder, in ops/running and in
// ops/time_window. Their input is sorted by time, and they do not sort it by key. Instead they
// make one pass, and keep a small state for each key. Each row carries its mark (graph/order.h), so
// channels can work on different keys, and their outputs can be merged back into order. Watermarks
// tell an operator that no earlier row will come, and it passes on a watermark for its first
// unfinished row.
//
// The join walks both sides in one order of time, and remembers the last right row of each key:
//
//   time     1     2     3     4     5
//   right   a:10        b:20  a:30
//   left           a                 a       gives a:10 at 2, and a:30 at 5
//
// A left row can be joined as soon as the right side has passed its time. Looking forward, it must
// also wait for its key's next right row: see asof_waiting.h.
#pragma once

#include <variant>

#include "expr/expr.h"
#include "graph/operator.h"

namespace tammar::internal {

enum class AsofDirection : uint8_t {
  kBackward,  ///< The last right row that is not later.
  kForward,   ///< The first that is not earlier.
  kNearest,   ///< The closer of these two; the backward one if they are equally close.
};

struct AsofOptions {
  /// The time and the keys of one side, all of which are plain column references.
  struct Side {
    ExprPtr time;
    std::vector<ExprPtr> keys;
  };
  struct Nanoseconds {
    int64_t count = 0;
  };
  /// The greatest distance of a match. A number is in the unit of the times.
  using Tolerance = std::variant<std::monostate, int64_t, double, Nanoseconds>;

  Side left;
  Side right;
  AsofDirection direction = AsofDirection::kBackward;
  /// Whether equal times fail to match. It does not apply to kNearest.
  bool is_strict = false;
  Tolerance tolerance;
  /// The right columns that follow the left ones in the output. If unset, they are all but the time
  /// and the keys, with `suffix` appended where the left side has the name too.
  std::optional<std::vector<NamedExpr>> columns;
  std::string suffix;
  /// Whether the rows were partitioned before their types were known. See ops/common/routed_keys.h.
  bool is_routed_untyped = false;
  /// A left row counts as this many ticks later than its time.
  int64_t left_offset = 0;
};

/// Returns `options.columns`, or its default.
std::vector<NamedExpr> AsofColumns(const AsofOptions& options, const Schema& left,
                                   const Schema& right);

/// Returns the types in which the keys are compared, and then that of the times. Throws a query
/// error if the options do not suit the schemas.
std::vector<Type> AsofTypes(const AsofOptions& options, const Schema& left, const Schema& right);

std::string Describe(const AsofOptions& options);

/// Takes the left rows on stream 0 and the right ones on stream 1, each in order of time, and emits
/// every left row in its order. Null keys and times match nothing.
///
/// It holds one right row for each key. Looking forward, it also holds the left rows from the first
/// one that awaits its match, and those can spill.
OperatorSpecPtr AsofSpec(AsofOptions options);

}  // namespace tammar::internal

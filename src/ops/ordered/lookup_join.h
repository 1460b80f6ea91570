// A hash join that keeps the order of its left side, which it streams past a table of its right
// side.
#pragma once

#include "ops/join/join.h"

namespace tammar::internal {

struct LookupJoinOptions {
  /// Inner, left, semi or anti.
  JoinKind kind = JoinKind::kInner;
  /// Plain column references, of the same types on both sides. Null keys match nothing.
  std::vector<ExprPtr> left_keys;
  std::vector<ExprPtr> right_keys;
};

std::string Describe(const LookupJoinOptions& options);

/// Takes an ordered stream (graph/order.h) as stream 0, and holds all of stream 1. A channel must
/// get all rows of its keys. Emits the left columns and then, if the kind has them, the right ones.
/// The matches of one left row all have its mark.
OperatorSpecPtr LookupJoinSpec(const LookupJoinOptions& options);

}  // namespace tammar::internal

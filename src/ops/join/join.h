// Hash joins. The right side is the build side, and the left side the probe side.
//
//   build channels --> JoinTable <-- probe channels --> output
//                          |
//                          +--> runtime filters --> the probe side's scan
//
// Build. Each channel collects its batches. Once all have, they copy them into one table and index
// it together (join_table.h). Rows that may have the same key are linked in a *chain*
// (join_index.h).
//
// Probe. A Matcher finds the chain of each probe row, and follows the chains of a whole batch in
// step. Each step gives pairs of row numbers, from which it drops those whose keys differ or that
// fail the residual condition. The output's columns are views through the remaining pairs, so no
// value is copied.
//
// Unmatched rows. Those of the probe side come out at the end of their batch. Build rows get a flag
// when they match, and the kinds that need them emit them once all probing is over.
//
// Spilling. If any build channel is refused memory, there is no table. Both sides go to hash
// partitions on disk, which are then joined one by one (join_rounds.h).
#pragma once

#include <optional>

#include "expr/expr.h"
#include "graph/operator.h"
#include "graph/runtime_filter.h"

namespace tammar::internal {

/// Which rows a join emits.
enum class JoinKind : uint8_t {
  kInner,
  kLeft,
  kRight,
  kFull,
  kSemi,       ///< Left rows that have a match.
  kAnti,       ///< Left rows that have none.
  kRightSemi,  ///< Right rows that have a match.
  kRightAnti,  ///< Right rows that have none.
  kMark,       ///< Left rows, and a column that says whether each has a match.
  kSingle,     ///< As kLeft, but a second match is an error.
};

const char* Name(JoinKind kind);
bool OutputsLeft(JoinKind kind);
bool OutputsRight(JoinKind kind);
/// Whether rows of that side come out even if they match nothing.
bool KeepsUnmatchedLeft(JoinKind kind);
bool KeepsUnmatchedRight(JoinKind kind);
/// Whether the kind emits build rows once all probing is over.
inline bool EmitsBuildRowsLast(JoinKind kind) {
  return KeepsUnmatchedRight(kind) || kind == JoinKind::kRightSemi;
}

/// An equality between an expression of each side.
struct JoinKey {
  ExprPtr left;
  ExprPtr right;
  bool nulls_match = false;
};

/// An inequality that two rows must satisfy to match: `right` is greater than `left`, or less. Both
/// have the same known type.
struct JoinBound {
  ExprPtr left;
  ExprPtr right;
  bool is_lower = false;  ///< Whether `right` must be the greater.
  bool is_strict = false;
};

/// Two rows match if all keys are equal and `residual`, if there is one, is true. It is evaluated
/// for every pair with equal keys that `bounds` allow. The two sides must have no column name in
/// common.
struct JoinOptions {
  JoinKind kind = JoinKind::kInner;
  std::vector<JoinKey> keys;
  ExprPtr residual;
  /// Inequalities that `residual` implies, over its columns (see range_index.h). They have at most
  /// two different right sides, and only the last bound can have the second.
  std::vector<JoinBound> bounds;
  /// The columns to emit, in order; by default all that the kind has.
  std::optional<std::vector<std::string>> columns;
  /// The name of the column that a mark join adds.
  std::string mark;
  /// The runtime filters to publish, each with the position of its key in `keys`. The two sides of
  /// that key must have one type.
  std::vector<std::pair<size_t, RuntimeFilterId>> runtime_filters;
  /// Whether the rows were partitioned before their types were known. See ops/common/routed_keys.h.
  bool is_routed_untyped = false;
};

/// The two operators of a hash join, which run in two actors. The peers of the actor that ends in
/// `build` make one table, and the peers of the other share it through `probe`. That actor must run
/// after the first.
struct HashJoinSpecs {
  OperatorSpecPtr build;
  OperatorSpecPtr probe;
};
HashJoinSpecs HashJoin(JoinOptions options);

/// A join that each channel does by itself, for streams 0 (left) and 1 (right), whose columns are
/// known only when they arrive. It emits the left columns, and then the right ones without the
/// keys.
struct ChannelJoinOptions {
  /// Inner, left, right, full, semi or anti.
  JoinKind kind = JoinKind::kInner;
  std::vector<std::string> left_on;
  std::vector<std::string> right_on;
  /// Whether the key columns of the output take the right side's names.
  bool keep_right_key_names = false;
  /// Appended to the name of a right column that the left side has too.
  std::string suffix = "_right";
};
/// Reads all of stream 1 before any of stream 0.
OperatorSpecPtr BuildProbeJoinSpec(ChannelJoinOptions options);
/// Has only stream 0. The right side is `right`, which must have at least one batch.
OperatorSpecPtr BroadcastJoinSpec(ChannelJoinOptions options, std::vector<Batch> right);
/// An inner join that takes the streams in any order, and emits each pair once both rows have
/// arrived.
OperatorSpecPtr StreamingJoinSpec(ChannelJoinOptions options);

}  // namespace tammar::internal

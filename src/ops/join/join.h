// Hash joins.
#pragma once

#include <optional>

#include "expr/expr.h"
#include "graph/operator.h"
#include "graph/runtime_filter.h"

namespace tammar::internal {

/// In operators the left side probes and the right side builds.
enum class JoinKind : uint8_t {
  kInner,
  kLeft,
  kRight,
  kFull,
  kSemi,       ///< Left rows that have a match.
  kAnti,       ///< Left rows that have none.
  kRightSemi,  ///< Right rows that have a match.
  kRightAnti,
  kMark,    ///< Left rows, and a column that says whether each has a match.
  kSingle,  ///< As kLeft, but a second match is an error.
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

struct JoinKey {
  ExprPtr left;
  ExprPtr right;
  bool nulls_match = false;
};

/// Two rows can match only if `right` lies on one side of `left`. Both have one known type.
struct JoinBound {
  ExprPtr left;
  ExprPtr right;
  bool is_lower = false;  ///< Whether `right` must be the greater.
  bool is_strict = false;
};

/// Two rows match if all keys are equal and `residual` is true. It is tried on every pair with
/// equal keys that `bounds` allow. The two sides have no column name in common.
struct JoinOptions {
  JoinKind kind = JoinKind::kInner;
  std::vector<JoinKey> keys;
  ExprPtr residual;
  /// What `residual` implies, in its columns. They have at most two different right sides, and only
  /// the last bound can have the second.
  std::vector<JoinBound> bounds;
  /// The columns to emit, in order; by default all that the kind has.
  std::optional<std::vector<std::string>> columns;
  /// The column that a mark join adds.
  std::string mark;
  /// Filters to publish, each of the key at some position. That key's two sides have one type.
  std::vector<std::pair<size_t, RuntimeFilterId>> runtime_filters;
  /// See ops/routed_keys.h.
  bool is_routed_untyped = false;
};

/// A join in two actors. All peers of the one that ends in `build` make one table, which the
/// peers of the other share through `probe`; that actor must run after the first. A table that
/// outgrows the memory budget is spilled, and joined in rounds when the probe input has ended.
struct HashJoinSpecs {
  OperatorSpecPtr build;
  OperatorSpecPtr probe;
};
HashJoinSpecs HashJoin(JoinOptions options);

/// A join that each channel does by itself, with streams 0 (left) and 1 (right), whose columns are
/// known only when they arrive. It emits the left columns, then the right ones without the keys.
struct ChannelJoinOptions {
  /// Inner, left, right, full, semi or anti.
  JoinKind kind = JoinKind::kInner;
  std::vector<std::string> left_on;
  std::vector<std::string> right_on;
  /// Whether the surviving keys take the right side's names.
  bool keep_right_key_names = false;
  /// For right columns whose names the left side has too.
  std::string suffix = "_right";
};
/// Takes all of stream 1 before any of stream 0.
OperatorSpecPtr BuildProbeJoinSpec(ChannelJoinOptions options);
/// Has stream 0 only: `right`, at least one batch, stands for stream 1.
OperatorSpecPtr BroadcastJoinSpec(ChannelJoinOptions options, std::vector<Batch> right);
/// An inner join that takes the streams in any order, and emits each pair once both rows are in.
OperatorSpecPtr StreamingJoinSpec(ChannelJoinOptions options);

}  // namespace tammar::internal

// Adapts the joins of hand-written task graphs to the hash join.
#pragma once

#include <array>

#include "expr/evaluator.h"
#include "ops/join/join.h"

namespace tammar::internal {

/// Expresses a ChannelJoinOptions join as JoinOptions. It gives the two sides' columns disjoint
/// names, and turns the joined rows into the columns that users expect. Not thread-safe.
class ChannelJoinAdapter {
 public:
  static constexpr int kLeft = 0;
  static constexpr int kRight = 1;

  /// `options` must outlive it.
  explicit ChannelJoinAdapter(const ChannelJoinOptions& options) : options_(options) {}

  static std::string Describe(const ChannelJoinOptions& options);

  /// Returns the join in which `probe_side` probes. Only an inner join can be probed by the right
  /// side.
  JoinOptions Options(int probe_side) const;

  /// Returns `batch` under the names that the join uses. Throws a query error if it lacks a key.
  Batch Rename(Batch batch, int side);
  bool HasSeen(int side) const { return schemas_.at(side) != nullptr; }
  /// Returns a stand-in for a side that ended without a batch. It has only the keys and no rows,
  /// and is not yet renamed.
  Batch Placeholder(int side) const;
  /// A side's renamed schema, once it has been seen.
  const SchemaPtr& schema(int side) const { return renamed_.at(side); }

  /// Turns joined rows into the output. Both sides must have been seen.
  Batch Present(const Batch& joined);

 private:
  const std::vector<std::string>& keys(int side) const {
    return side == kLeft ? options_.left_on : options_.right_on;
  }
  std::vector<NamedExpr> OutputColumns() const;

  const ChannelJoinOptions& options_;
  std::array<SchemaPtr, 2> schemas_;
  std::array<SchemaPtr, 2> renamed_;
  SchemaPtr joined_;
  SchemaPtr output_;
  std::optional<Evaluator> evaluator_;
};

}  // namespace tammar::internal

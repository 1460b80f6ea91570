// Recognizes the same join of scans in several places of a plan, so that it can be computed once.
#pragma once

#include "plan/estimate.h"
#include "plan/join_graph.h"

namespace tammar::internal {

/// An inner join of one or more scans, which can stand in for the same join elsewhere in a plan.
class ScanJoin {
 public:
  /// Plans with more joins are not worth searching.
  static constexpr size_t kMaxJoins = 16;

  /// Returns nothing unless all relations of `graph` are unshared scans, and all joins inner ones.
  static std::optional<ScanJoin> Of(const JoinGraph& graph, const PlanSet& shared);

  struct Match {
    /// The columns of the relations that were found, as columns of this join.
    std::vector<NamedExpr> columns;
    /// The other relations and conditions, which may read those columns.
    JoinGraph rest;
  };
  /// Looks for this join's scans and conditions in `other`. If it finds them all, this join's scans
  /// gain the columns that `other` reads from them.
  std::optional<Match> FindIn(const JoinGraph& other, const PlanSet& shared);

  JoinGraph graph() const;
  /// Whether `result` has so few rows that keeping them costs less than scanning again.
  bool IsWorthKeeping(const Estimate& result) const;

 private:
  std::vector<ScanNode> scans_;
  Exprs conditions_;
};

}  // namespace tammar::internal

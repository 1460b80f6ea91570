// Finds a cheap order for the joins of some relations.
#pragma once

#include "plan/estimate.h"

namespace tammar::internal {

/// Relations, no two of which share a column name, and the conditions between them.
struct JoinGraph {
  static constexpr size_t kMostRelations = 64;

  struct Relation {
    PlanPtr plan;
    /// Unless it is inner, the one join that the relation can take part in, as its right side. Its
    /// conditions read earlier relations only, and at least one.
    JoinNode join;
  };

  std::vector<Relation> relations;
  /// Of the inner joins. None is volatile, and each may be tested as soon as its columns are there.
  Exprs conditions;
};

/// A plan that has all columns that the joins emit, in any order.
PlanPtr SearchJoinOrder(const JoinGraph& graph, Estimator& estimator);

}  // namespace tammar::internal

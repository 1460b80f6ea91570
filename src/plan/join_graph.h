// A tree of joins, taken apart.
#pragma once

#include "plan/rewrite.h"

namespace tammar::internal {

/// Relations, no two of which share a column name, and the conditions between them.
struct JoinGraph {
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

/// A plan as a projection of joined relations, and a filter on that.
struct FlatJoins {
  JoinGraph graph;
  /// The plan's columns, each a bare column of the graph.
  std::vector<NamedExpr> columns;
  /// Over the plan's columns: conditions that must wait for all joins.
  Exprs last;

  /// The plan again, from one that has the graph's columns.
  PlanPtr Restore(PlanPtr joined) const;
};

/// Whether Flatten makes several relations of `plan`, which it is given directly.
bool IsMovableJoin(const Plan& plan);

/// Looks through joins, and the renamings and filters between them, but into none of `shared` other
/// than `plan` itself. What it cannot take apart, or finds after `most_joins`, is one relation.
FlatJoins Flatten(const PlanPtr& plan, const PlanSet& shared, size_t most_joins);

}  // namespace tammar::internal

// Flattens a tree of joins into a join graph, whose relations can be joined in another order.
//
//   Join inner on b = c               relations:   A, B, C (semi, on a = e), D
//     Join semi on a = e        =>    conditions:  a = b, b = c
//       Join inner on a = b
//         A
//         B
//       C
//     D
#pragma once

#include "plan/rewrite.h"

namespace tammar::internal {

/// Relations, no two of which share a column name, and the conditions between them.
struct JoinGraph {
  struct Relation {
    PlanPtr plan;
    /// If its kind is not inner, this is the only join that can add the relation, as its right
    /// side. Its conditions then read at least one earlier relation, and no later one.
    JoinNode join;
  };

  std::vector<Relation> relations;
  /// The conditions of the inner joins. None is volatile, and each may be tested as soon as its
  /// columns are available.
  Exprs conditions;
};

/// A plan as a projection of joined relations, and a filter on that.
struct FlatJoins {
  JoinGraph graph;
  /// The plan's columns, each a bare column of the graph.
  std::vector<NamedExpr> columns;
  /// Conditions over the plan's columns that can fail or are volatile, and so must wait for all
  /// joins.
  Exprs last;

  /// Returns the equivalent of the original plan, given any join of the graph's relations.
  PlanPtr Restore(PlanPtr joined) const;
};

/// Whether `plan` is a join that Flatten can take apart.
bool IsMovableJoin(const Plan& plan);

/// Looks through joins, and the renamings and filters between them, but into none of `shared` other
/// than `plan` itself. What it cannot take apart, or finds after `max_joins`, is one relation.
FlatJoins Flatten(const PlanPtr& plan, const PlanSet& shared, size_t max_joins);

}  // namespace tammar::internal

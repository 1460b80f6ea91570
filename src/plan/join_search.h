// Cost-based join ordering.
//
// Up to ten relations are ordered by dynamic programming: the best tree for a set of relations is
// the cheapest join of the best trees for two halves of it. Bushy trees and cross joins are
// allowed. With more relations, the pairs with the smallest results are first joined greedily,
// until ten subtrees are left.
//
// A join costs its build, its probes and its output, so selective joins move down:
//
//   Join on item = i.id                 Join on shop = s.id
//     Join on shop = s.id                 Join on item = i.id
//       Scan sales                =>        Scan sales
//       Scan shops s                        Scan items i where color = 'red'
//     Scan items i where color = 'red'    Scan shops s
//
// Which side of each join is built is left to ChooseBuildSides.
#pragma once

#include "plan/estimate.h"
#include "plan/join_graph.h"

namespace tammar::internal {

/// Joins the relations of `graph`. The result has all columns that the joins emit, in any order.
PlanPtr SearchJoinOrder(JoinGraph graph, Estimator& estimator);

}  // namespace tammar::internal

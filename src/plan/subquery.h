// Turns subqueries into joins. Each is decorrelated (plan/correlation.h), and then joined to the
// outer query on the conditions that this yields:
//
//   (SELECT v FROM t WHERE k = x)          Join single on k = x, which fails on a second match
//   (SELECT sum(v) FROM t WHERE k = x)     Join left on k = x, to Aggregate sum(v) by k
//   EXISTS (SELECT * FROM t WHERE k = x)   Join mark on k = x
//   x IN (SELECT k FROM t)                 See plan/quantified.h
//
// A subquery is a plan that shares no column name with `outer`, and refers to the columns of
// enclosing queries by OuterColumnRef, anywhere but in user code. References to columns of `outer`
// are resolved here. Others are left for the call that joins their own query.
#pragma once

#include "plan/plan.h"

namespace tammar::internal {

struct JoinedSubquery {
  /// The rows and columns of `outer`, and further columns with private names.
  PlanPtr plan;
  /// The subquery's value, over the columns of `plan`.
  ExprPtr value;
};

/// `subquery` has one column. No row gives null; a second row is an error when the plan runs.
JoinedSubquery JoinScalarSubquery(PlanPtr outer, const PlanPtr& subquery);

JoinedSubquery JoinExists(const PlanPtr& outer, const PlanPtr& subquery);

/// Whether `comparison`, over the columns of both plans, holds for any row of `subquery`: true,
/// else null if it is null for any, else false. `x IN (...)` is ANY of `x = y`, and ALL is the
/// negation of ANY of the negated comparison. With `null_is_false`, which suits a conjunct of a
/// filter, the value is never null and the plan is cheaper.
JoinedSubquery JoinAny(const PlanPtr& outer, const PlanPtr& subquery, const ExprPtr& comparison,
                       bool null_is_false);

/// An inner or left join whose right side may refer to the left one's columns.
PlanPtr JoinLateral(PlanPtr outer, const PlanPtr& subquery, JoinKind kind,
                    std::vector<ExprPtr> conditions);

/// The same rows, with each column under a private name, so that `plan` can be joined to itself.
/// The result shares `plan`, which is therefore computed once.
PlanPtr WithPrivateNames(const PlanPtr& plan);

}  // namespace tammar::internal

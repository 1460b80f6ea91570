// Decorrelation: two ways to rewrite a subquery so that it no longer refers to one enclosing query,
// and can be joined to it. LiftConditions is cheap but handles only simple shapes. JoinDomain
// handles the rest.
#pragma once

#include "plan/rewrite.h"

namespace tammar::internal {

/// Finds where a subquery refers to the columns of `outer`. References to queries further out count
/// as constants.
class Correlation {
 public:
  Correlation(PlanPtr outer, const PlanPtr& subquery);

  const PlanPtr& outer() const { return outer_; }
  /// The columns that the subquery refers to.
  const NameSet& columns() const { return columns_; }
  /// Whether `expr` refers to the outer query.
  bool Touches(const ExprPtr& expr) const;
  /// Whether `plan`, a node of the subquery, or anything beneath it refers to the outer query.
  bool Touches(const PlanPtr& plan) const { return correlated_.contains(plan.get()); }
  /// Turns references into columns, named as in `names` or else as in the outer query.
  ExprPtr Resolve(const ExprPtr& expr, const std::map<std::string, std::string>& names = {}) const;

 private:
  bool IsReference(const Expr& node) const;
  void PropagateToConsumers(const std::vector<PlanPtr>& nodes);

  PlanPtr outer_;
  NameSet columns_;
  PlanSet correlated_;
};

/// For each row of the outer query, a subquery's rows are those of `plan` that meet `conditions`.
/// `plan` has the subquery's columns and private ones. `conditions` are over both plans' columns.
struct Decorrelated {
  PlanPtr plan;
  Exprs conditions;
};

/// Pulls the conditions that refer to the outer query up out of `plan`, to become join conditions:
///
///   Project b                         plan:        Project b, k
///     Filter k = outer.x AND c    =>                 Filter c
///       Scan t                                         Scan t
///                                     conditions:  k = x
///
/// Returns nothing if there are references anywhere but in filters and inner joins, or beneath a
/// node that a condition cannot pass, such as a limit.
std::optional<Decorrelated> LiftConditions(const Correlation& correlation, const PlanPtr& plan);

/// Pulls the conditions of `input` up through the aggregation `node`. What they equate with the
/// outer query becomes a further grouping key:
///
///   Aggregate max(v)                  plan:        Aggregate max(v) by k
///     input, on k = x             =>                 input
///                                     conditions:  k = x
///
/// Returns nothing if a condition on the inner rows is not an equality. An outer row without inner
/// rows finds no group; see OrValueOfNoRows.
std::optional<Decorrelated> GroupByConditions(const Correlation& correlation, AggregateNode node,
                                              const Decorrelated& input);

/// Computes `plan` for all distinct values of the referenced columns at once. It works for any
/// plan without user code, and makes the outer query a shared node.
Decorrelated JoinDomain(const Correlation& correlation, const PlanPtr& plan);

/// Replaces the null that a left join leaves in `column` by the result of `call` over no rows.
/// Without this, a decorrelated count(*) would be null where it must be 0 (the "count bug").
ExprPtr OrValueOfNoRows(const AggregateCall& call, ExprPtr column);

}  // namespace tammar::internal

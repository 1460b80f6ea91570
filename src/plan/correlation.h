// Two ways to free a subquery of its references to one enclosing query.
#pragma once

#include "plan/rewrite.h"

namespace tammar::internal {

/// The references of one subquery to the columns of `outer`. Those to queries further out count as
/// constants.
class Correlation {
 public:
  Correlation(PlanPtr outer, const PlanPtr& subquery);

  const PlanPtr& outer() const { return outer_; }
  /// The columns that the subquery refers to.
  const NameSet& columns() const { return columns_; }
  bool Touches(const ExprPtr& expr) const;
  /// Of `plan`, a part of the subquery, or anything beneath it.
  bool Touches(const PlanPtr& plan) const { return correlated_.contains(plan.get()); }
  /// Turns references into columns, named as in `names` or else as in the outer query.
  ExprPtr Resolve(const ExprPtr& expr, const std::map<std::string, std::string>& names = {}) const;

 private:
  bool IsReference(const Expr& node) const;
  void Spread(const std::vector<PlanPtr>& nodes);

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

/// Lifts the conditions that refer to the outer query out of `plan`. It gives up if references
/// stand anywhere else, or beneath a node that a condition cannot pass.
std::optional<Decorrelated> LiftConditions(const Correlation& correlation, const PlanPtr& plan);

/// Groups `input` by what its conditions equate with the outer query, as well as by the keys of
/// `node`. It gives up if a condition is of another kind. A group without rows does not come out.
std::optional<Decorrelated> GroupByConditions(const Correlation& correlation, AggregateNode node,
                                              const Decorrelated& input);

/// Computes `plan` for all distinct values of the referenced columns at once. It works for any
/// plan without user code, and makes the outer query a shared node.
Decorrelated JoinDomain(const Correlation& correlation, const PlanPtr& plan);

/// What an aggregate of no rows gives, in place of the null in `column` that a left join leaves.
ExprPtr OrValueOfNoRows(const AggregateCall& call, ExprPtr column);

}  // namespace tammar::internal

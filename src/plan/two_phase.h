// Splits aggregates into a partial and a combining phase, for rules that aggregate small groups
// first and larger ones from those. For example, avg(x) becomes sum(x) and count(x), then the sum
// of each, and finally their quotient.
#pragma once

#include "plan/rewrite.h"

namespace tammar::internal {

struct TwoPhaseAggregates {
  /// These read the input rows, and have private names.
  std::vector<NamedAggregate> partial;
  /// These read the results of `partial` and have the same names, so they can be applied
  /// repeatedly.
  std::vector<NamedAggregate> combining;
  /// The original aggregates, as expressions over the results of either phase.
  std::vector<NamedExpr> results;

  /// Adds `results` to `groups`, which is the aggregation of either phase.
  PlanPtr Finish(PlanPtr groups) const { return Extended(std::move(groups), results); }
};

/// Returns nothing unless two phases give the same values as one, apart from the rounding of float
/// sums, and no partial sum can overflow.
std::optional<TwoPhaseAggregates> SplitIntoTwoPhases(const std::vector<NamedAggregate>& aggregates,
                                                     const Schema& input);

}  // namespace tammar::internal

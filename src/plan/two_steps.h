#pragma once

#include "plan/rewrite.h"

namespace tammar::internal {

/// Aggregates as those of small groups, which are then combined into larger ones.
struct TwoSteps {
  std::vector<NamedAggregate> partial;
  /// Over the results of `partial`, or its own, and under the same private names.
  std::vector<NamedAggregate> combining;
  /// The original aggregates, from the results of either step.
  std::vector<NamedExpr> results;

  /// Adds `results` to `groups`, which is either step.
  PlanPtr Finish(PlanPtr groups) const { return Extended(std::move(groups), results); }
};

/// Nothing unless that gives the same values, apart from the rounding of float sums, and no sum of
/// a small group can overflow.
std::optional<TwoSteps> InTwoSteps(const std::vector<NamedAggregate>& aggregates,
                                   const Schema& input);

}  // namespace tammar::internal

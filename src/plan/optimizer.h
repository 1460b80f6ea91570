// The optimizer, which runs the rules of plan/rules/rules.h in a fixed order.
#pragma once

#include "core/settings.h"
#include "plan/plan.h"

namespace tammar::internal {

/// Returns a plan with the same result and schema, rewritten by every rule that is not disabled.
/// `workers` is the number of processes that will run it.
PlanPtr Optimize(PlanPtr plan, const Settings& settings, int workers);

/// Optimizes a plan that will be cut into several, each of which is then optimized again. It leaves
/// out the rules that assume that the plan runs as it is.
PlanPtr OptimizeBeforeCutting(PlanPtr plan, Settings settings);

/// Replaces each call that reads the clock by its value at `now`. Optimize begins with this.
PlanPtr WithPinnedClock(const PlanPtr& root, const Value& now);

/// The names that Settings::disabled_rules can hold.
std::vector<std::string> RuleNames();

}  // namespace tammar::internal

#pragma once

#include "core/settings.h"
#include "plan/plan.h"

namespace tammar::internal {

/// A plan with the same result and schema, rewritten by every rule that is not switched off.
/// It is to run on `workers` processes.
PlanPtr Optimize(PlanPtr plan, const Settings& settings, int workers);

/// For a plan that will be cut into several, each of which is then optimized again.
PlanPtr OptimizeBeforeCutting(PlanPtr plan, Settings settings);

/// With `now` in place of each call that reads the clock. Optimize begins with this.
PlanPtr WithPinnedClock(const PlanPtr& root, const Value& now);

/// The names that Settings::disabled_rules can hold.
std::vector<std::string> RuleNames();

}  // namespace tammar::internal

#include <algorithm>

#include "expr/evaluator.h"
#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

PlanPtr Copy(const PlanPtr& plan) {
  Plan copy = *plan;
  for (PlanPtr& input : copy.inputs) input = Copy(input);
  return std::make_shared<const Plan>(std::move(copy));
}

}  // namespace

PlanPtr RereadScans(const PlanPtr& root) {
  if (SharedNodes(root).empty()) return root;
  PlanSet plain;
  std::unordered_map<const Plan*, PlanPtr> done;
  for (const PlanPtr& plan : InputsFirst(root)) {
    const bool is_step = plan->as<FilterNode>() != nullptr || plan->as<ProjectNode>() != nullptr;
    const bool is_plain =
        (plan->inputs.empty() || (is_step && plain.contains(plan->inputs[0].get()))) &&
        std::ranges::none_of(ExprsOf(plan->node), IsVolatile);
    if (is_plain) plain.insert(plan.get());
    std::vector<PlanPtr> inputs = plan->inputs;
    for (PlanPtr& input : inputs) {
      if (!is_plain) input = plain.contains(input.get()) ? Copy(input) : done.at(input.get());
    }
    done[plan.get()] = WithInputs(plan, std::move(inputs));
  }
  return done.at(root.get());
}

}  // namespace tammar::internal

// No consumer's filter can be pushed into a shared node, but the OR of all their filters can.
//
//   Filter y = 2001 --+                 Filter y = 2001 --+
//                     +-- CTE     =>                      +-- Filter y = 2001 OR y = 2002 -- CTE
//   Filter y = 2002 --+                 Filter y = 2002 --+
//
// PushFilters then moves the new filter further down.
#include <algorithm>
#include <ranges>

#include "expr/evaluator.h"
#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

// For each of some columns, a list of conditions. Every row that a consumer wants meets at least
// one condition of each list.
using Demand = std::map<std::string, Exprs>;

// What `consumer` asks of single columns of its input.
Demand DemandOf(const Plan& consumer) {
  const auto* filter = consumer.as<FilterNode>();
  if (filter == nullptr) return {};
  Demand demand;
  for (const ExprPtr& conjunct : Conjuncts(filter->condition)) {
    const NameSet names = ColumnsOf(conjunct);
    if (names.size() == 1 && !IsVolatile(conjunct) && !CanFail(conjunct, *consumer.schema) &&
        TypeOf(conjunct, *consumer.schema).is(TypeId::kBool)) {
      demand[*names.begin()].push_back(conjunct);
    }
  }
  for (auto& [name, conjuncts] : demand) conjuncts = {Conjunction(conjuncts)};
  return demand;
}

// Makes `demand` also admit the rows that `other`, the demand of one consumer, does.
void Widen(Demand& demand, const Demand& other) {
  std::erase_if(demand, [&](const auto& entry) { return !other.contains(entry.first); });
  for (auto& [name, choices] : demand) {
    if (!Contains(choices, other.at(name)[0])) choices.push_back(other.at(name)[0]);
  }
}

}  // namespace

PlanPtr FilterSharedPlans(const PlanPtr& root) {
  const PlanSet shared = SharedNodes(root);
  if (shared.empty()) return root;
  const std::vector<PlanPtr> nodes = InputsFirst(root);
  std::unordered_map<const Plan*, Demand> demands;
  for (const PlanPtr& plan : nodes) {
    for (const PlanPtr& input : plan->inputs) {
      if (!shared.contains(input.get())) continue;
      const Demand own = DemandOf(*plan);
      Demand& all = demands.try_emplace(input.get(), own).first->second;
      Widen(all, own);
    }
  }
  std::unordered_map<const Plan*, PlanPtr> done;
  for (const PlanPtr& plan : nodes) {
    std::vector<PlanPtr> inputs = plan->inputs;
    for (PlanPtr& input : inputs) input = done.at(input.get());
    Exprs conjuncts;
    for (const Exprs& choices : std::views::values(demands[plan.get()])) {
      std::ranges::copy(Conjuncts(choices.size() == 1 ? choices[0] : Call("or", choices)),
                        std::back_inserter(conjuncts));
    }
    done[plan.get()] = Filtered(WithInputs(plan, std::move(inputs)), std::move(conjuncts));
  }
  return done.at(root.get());
}

}  // namespace tammar::internal

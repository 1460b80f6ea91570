#include "plan/optimizer.h"

#include <algorithm>
#include <array>

#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

struct Rule {
  std::string_view name;
  PlanPtr (*apply)(const PlanPtr&);
};

constexpr Rule kPushFilters{"push_filters", PushFilters};
constexpr Rule kPruneColumns{"prune_columns", PruneColumns};
constexpr Rule kMergeProjections{"merge_projections", MergeProjections};

constexpr std::array kRules = {
    Rule{"reread_scans", RereadScans},
    kPruneColumns,
    kMergeProjections,
    Rule{"fold_constants", FoldConstants},
    Rule{"factor_disjunctions", FactorDisjunctions},
    kPushFilters,
    Rule{"simplify_joins", SimplifyJoins},
    kPushFilters,
    Rule{"filters_from_disjunctions", FiltersFromDisjunctions},
    Rule{"filters_from_equalities", FiltersFromEqualities},
    kPushFilters,
    Rule{"push_limits", PushLimits},
    Rule{"split_distinct", SplitDistinct},
    kPruneColumns,
    kMergeProjections,
    Rule{"share_subplans", ShareSubplans},
    Rule{"order_joins", OrderJoins},
    kPruneColumns,
    Rule{"choose_build_sides", ChooseBuildSides},
    kMergeProjections,
    Rule{"push_join_keys", PushJoinKeys},
};

}  // namespace

PlanPtr Optimize(PlanPtr plan, const Settings& settings) {
  for (const Rule& rule : kRules) {
    if (settings.disabled_rules.contains(rule.name)) continue;
    // Every node that a rule makes is checked as it is made, so only the root is left to verify.
    PlanPtr rewritten = rule.apply(plan);
    if (*rewritten->schema != *plan->schema) {
      Fail(Fault::kEngine, "the rule ", rule.name, " changed the schema ", *plan->schema, " to ",
           *rewritten->schema);
    }
    plan = std::move(rewritten);
  }
  return plan;
}

std::vector<std::string> RuleNames() {
  NameSet names;
  for (const Rule& rule : kRules) names.emplace(rule.name);
  return {names.begin(), names.end()};
}

}  // namespace tammar::internal

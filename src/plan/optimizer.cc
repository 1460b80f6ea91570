#include "plan/optimizer.h"

#include <algorithm>
#include <array>

#include "expr/clock.h"
#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

struct Rule {
  std::string_view name;
  PlanPtr (*apply)(const PlanPtr&);
  /// For a rule that adds work in order to spread it: the fewest threads with which that pays.
  int min_threads = 1;
  /// Whether the rule assumes that the plan will run as it is, and not be cut into several.
  bool is_final = false;
};

constexpr Rule kPushFilters{"push_filters", PushFilters};
constexpr Rule kPruneColumns{"prune_columns", PruneColumns};
constexpr Rule kMergeProjections{"merge_projections", MergeProjections};

constexpr std::array kRules = {
    Rule{"drop_unused_orders", DropUnusedOrders},
    Rule{"roll_up_groups", RollUpGroups},
    Rule{"reread_scans", RereadScans},
    Rule{"push_struct_fields", PushStructFields},
    Rule{"group_by_fields", GroupByFields},
    kPruneColumns,
    kMergeProjections,
    Rule{"fold_constants", FoldConstants},
    Rule{"factor_disjunctions", FactorDisjunctions},
    kPushFilters,
    Rule{"simplify_joins", SimplifyJoins},
    kPushFilters,
    Rule{"filters_from_disjunctions", FiltersFromDisjunctions},
    Rule{"filters_from_equalities", FiltersFromEqualities},
    Rule{"filter_shared_plans", FilterSharedPlans},
    kPushFilters,
    Rule{"push_limits", PushLimits},
    Rule{"defer_functions", DeferFunctions},
    Rule{"aggregate_from_metadata", AggregateFromMetadata},
    Rule{"drop_derived_keys", DropDerivedKeys},
    Rule{"factor_sums", FactorSums},
    Rule{"top_of_partitions", TopOfPartitions},
    Rule{"join_whole_windows", JoinWholeWindows},
    Rule{"window_by_ranges", WindowByRanges, 4, /*is_final=*/true},
    Rule{"quantiles_by_ranges", QuantilesByRanges, 1, /*is_final=*/true},
    Rule{"reread_scans", RereadCheapScans},
    Rule{"split_distinct", SplitDistinct},
    kPruneColumns,
    kMergeProjections,
    Rule{"share_subplans", ShareSubplans},
    Rule{"share_joins", ShareJoins},
    Rule{"aggregate_joined_rows", AggregateJoinedRows},
    Rule{"merge_exists", MergeExists},
    Rule{"order_joins", OrderJoins},
    Rule{"split_disjunctive_joins", SplitDisjunctiveJoins},
    Rule{"aggregate_below_joins", AggregateBelowJoins},
    kPruneColumns,
    Rule{"joins_to_semi_joins", JoinsToSemiJoins},
    Rule{"choose_build_sides", ChooseBuildSides, 1, /*is_final=*/true},
    kMergeProjections,
    Rule{"push_top_bounds", PushTopBounds, 1, /*is_final=*/true},
    Rule{"push_join_keys", PushJoinKeys, 1, /*is_final=*/true},
    Rule{"push_to_storage", PushToStorage, 1, /*is_final=*/true},
};

}  // namespace

// This is not a rule, because the result depends on it: all of a run must see the same time.
PlanPtr WithPinnedClock(const PlanPtr& root, const Value& now) {
  return TransformUp(root, [&](const PlanPtr& plan, bool /*input_is_shared*/) {
    return WithExprs(plan, [&](const ExprPtr& expr) { return PinClock(expr, now); });
  });
}

PlanPtr Optimize(PlanPtr plan, const Settings& settings, int workers) {
  plan = WithPinnedClock(plan, ReadClock());
  std::map<decltype(Rule::apply), PlanPtr> last_results;
  for (const Rule& rule : kRules) {
    if (settings.disabled_rules.contains(rule.name)) continue;
    if (workers * settings.threads < rule.min_threads) continue;
    // A rule that runs again has nothing to do unless another has changed the plan.
    PlanPtr& last_result = last_results[rule.apply];
    if (last_result == plan) continue;
    // The nodes that a rule invents are checked as they are made, so only the root is left.
    PlanPtr rewritten = rule.apply(plan);
    if (*rewritten->schema != *plan->schema) {
      Fail(Fault::kEngine, "the rule ", rule.name, " changed the schema ", *plan->schema, " to ",
           *rewritten->schema);
    }
    plan = std::move(rewritten);
    last_result = plan;
  }
  return plan;
}

PlanPtr OptimizeBeforeCutting(PlanPtr plan, Settings settings) {
  for (const Rule& rule : kRules) {
    if (rule.is_final) settings.disabled_rules.emplace(rule.name);
  }
  return Optimize(std::move(plan), settings, 1);
}

std::vector<std::string> RuleNames() {
  NameSet names;
  for (const Rule& rule : kRules) names.emplace(rule.name);
  return {names.begin(), names.end()};
}

}  // namespace tammar::internal

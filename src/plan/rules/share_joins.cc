// Computes a selective join of scans once for all the aggregations that read it, however each names
// and orders its tables.
//
//   Aggregate sum(x) -- Join(t, u)          Aggregate sum(x) --+
//                                     =>                       +-- Join(t, u)
//   Aggregate max(y) -- Join(u, t)          Aggregate max(y) --+
#include <algorithm>

#include "plan/join_search.h"
#include "plan/rules/rules.h"
#include "plan/scan_join.h"

namespace tammar::internal {
namespace {

// A join, and the places beneath aggregations where the plan computes it.
struct JoinCopies {
  struct Copy {
    const Plan* place;
    FlatJoins flat;
    std::vector<NamedExpr> columns;
  };
  ScanJoin join;
  std::vector<Copy> copies;

  bool Add(const PlanPtr& place, const FlatJoins& flat, const PlanSet& shared) {
    ScanJoin widened = join;
    std::optional<ScanJoin::Match> match = widened.FindIn(flat.graph, shared);
    if (!match || !match->rest.relations.empty() || !match->rest.conditions.empty()) return false;
    join = std::move(widened);
    copies.push_back({place.get(), flat, std::move(match->columns)});
    return true;
  }
};

// Records `place` as a copy of the one of `joins` that equals it. Returns false if there is none.
bool AddToEqualJoin(std::vector<JoinCopies>& joins, const PlanPtr& place, const FlatJoins& flat,
                    const PlanSet& shared) {
  for (JoinCopies& known : joins) {
    if (std::ranges::count(known.copies, place.get(), &JoinCopies::Copy::place) > 0) return true;
    const bool is_added = known.Add(place, flat, shared);
    if (is_added) return true;
  }
  return false;
}

std::vector<JoinCopies> FindCopies(const PlanPtr& root) {
  // Each join is compared with all that were kept.
  constexpr size_t kMaxKept = 64;
  std::vector<PlanPtr> aggregates = InputsFirst(root);
  std::erase_if(aggregates, [](const PlanPtr& plan) { return !plan->as<AggregateNode>(); });
  if (aggregates.size() < 2) return {};
  const PlanSet shared = SharedNodes(root);
  std::vector<JoinCopies> found;
  for (const PlanPtr& aggregate : aggregates) {
    PlanPtr place = aggregate->inputs[0];
    while (place->as<ProjectNode>() != nullptr) place = place->inputs[0];
    if (!IsMovableJoin(*place)) continue;
    const FlatJoins flat = Flatten(place, shared, ScanJoin::kMaxJoins);
    const std::optional<ScanJoin> join = ScanJoin::Of(flat.graph, shared);
    if (!join) continue;
    const bool is_known = AddToEqualJoin(found, place, flat, shared);
    if (is_known || found.size() == kMaxKept) continue;
    found.emplace_back(*join);
    found.back().Add(place, flat, shared);
  }
  return found;
}

}  // namespace

PlanPtr ShareJoins(const PlanPtr& root) {
  Estimator estimator;
  std::unordered_map<const Plan*, PlanPtr> done;
  for (const auto& [join, copies] : FindCopies(root)) {
    if (copies.size() < 2) continue;
    const PlanPtr rows = SearchJoinOrder(join.graph(), estimator);
    if (!join.IsWorthKeeping(estimator.Of(rows))) continue;
    for (const auto& [place, flat, columns] : copies) {
      done[place] = flat.Restore(Projected(rows, columns));
    }
  }
  if (done.empty()) return root;
  for (const PlanPtr& plan : InputsFirst(root)) {
    std::vector<PlanPtr> inputs = plan->inputs;
    for (PlanPtr& input : inputs) input = done.at(input.get());
    done.try_emplace(plan.get(), WithInputs(plan, std::move(inputs)));
  }
  return done.at(root.get());
}

}  // namespace tammar::internal

// A hash join builds its table from its right input, so this rule puts the cheaper side there.
//
//   Join left on id = shop          Join right on id = shop
//     Scan shops              =>      Scan sales
//     Scan sales                      Scan shops
//
// A projection above restores the order of the columns.
#include "plan/estimate.h"
#include "plan/join_bounds.h"
#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

std::optional<JoinKind> Mirrored(JoinKind kind) {
  using enum JoinKind;
  for (const auto& [a, b] :
       {std::pair(kInner, kInner), std::pair(kLeft, kRight), std::pair(kFull, kFull),
        std::pair(kSemi, kRightSemi), std::pair(kAnti, kRightAnti)}) {
    if (kind == a || kind == b) return kind == a ? b : a;
  }
  return std::nullopt;
}

// A semi or anti join stops at a left row's first match. Mirrored, it has to visit all of them.
bool HasManyMatches(const Plan& plan, Estimator& estimator) {
  constexpr double kManyMatches = 16;
  const JoinNode& join = *plan.as<JoinNode>();
  if (OutputsRight(join.kind)) return false;
  const Schema& left = *plan.inputs[0]->schema;
  const Schema& right = *plan.inputs[1]->schema;
  const auto [keys, residual] = SplitConditions(join.conditions, left, right);
  // Two bounds mostly make a band or an interval, which leaves few.
  return ChooseBounds(residual, left, right).size() == 1 &&
         RowsPerKey(estimator.Of(plan.inputs[0]), keys, &JoinKey::left) >= kManyMatches;
}

}  // namespace

PlanPtr ChooseBuildSides(const PlanPtr& root) {
  Estimator estimator;
  const auto build_cost = [&](const PlanPtr& side) {
    // Indexing a row costs as much as copying this many bytes.
    constexpr double kIndexBytes = 64;
    return estimator.Of(side).rows * (kIndexBytes + RowBytes(*side->schema));
  };
  return TransformUp(root, [&](const PlanPtr& plan, bool /*input_is_shared*/) {
    const auto* join = plan->as<JoinNode>();
    const std::optional<JoinKind> mirrored = join != nullptr ? Mirrored(join->kind) : std::nullopt;
    if (!mirrored || build_cost(plan->inputs[1]) <= build_cost(plan->inputs[0])) return plan;
    if (HasManyMatches(*plan, estimator)) return plan;
    const PlanPtr swapped =
        Replan(JoinNode{*mirrored, join->conditions}, {plan->inputs[1], plan->inputs[0]});
    return Selected(swapped, plan->schema->names());
  });
}

}  // namespace tammar::internal

// Moves limits through projections and unions. A sort beneath a limit becomes a top-k.
//
//   Limit 10 offset 5           Limit 10 offset 5
//     Project a           =>      Project a
//       Sort by b                   Top 15 by b
#include <algorithm>

#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

// How many of a result's first rows will be read, at most.
struct WantedRows {
  size_t rows = SIZE_MAX;
};

// Whether `plan` is a top-k of no more than `rows`.
bool IsTopOf(const Plan& plan, size_t rows) {
  if (plan.as<ProjectNode>() != nullptr) return IsTopOf(*plan.inputs[0], rows);
  const auto* sort = plan.as<SortNode>();
  return sort != nullptr && sort->limit && *sort->limit <= rows;
}

class LimitPusher : public TopDownRule<WantedRows> {
 public:
  using TopDownRule::TopDownRule;

 private:
  PlanPtr Rewrite(const PlanPtr& plan, WantedRows request) override {
    const size_t wanted = request.rows;
    size_t from_input = SIZE_MAX;
    const auto* limit = plan->as<LimitNode>();
    if (limit != nullptr) {
      from_input = limit->offset + std::min({limit->count, wanted, SIZE_MAX - limit->offset});
    } else if (plan->as<ProjectNode>() != nullptr || plan->as<UnionNode>() != nullptr) {
      from_input = wanted;
    }
    std::vector<PlanPtr> inputs = VisitInputs(plan, {from_input});
    if (limit != nullptr && limit->offset == 0 && IsTopOf(*inputs[0], limit->count)) {
      return inputs[0];
    }
    if (plan->as<UnionNode>() != nullptr && wanted != SIZE_MAX) {
      for (PlanPtr& input : inputs) input = Replan(LimitNode{0, wanted}, {input});
    }
    const auto* sort = plan->as<SortNode>();
    if (sort == nullptr || wanted >= sort->limit.value_or(SIZE_MAX)) {
      return WithInputs(plan, std::move(inputs));
    }
    return Replan(SortNode{sort->keys, std::max<size_t>(wanted, 1)}, std::move(inputs));
  }
};

}  // namespace

PlanPtr PushLimits(const PlanPtr& root) { return LimitPusher(root).Visit(root, {}); }

}  // namespace tammar::internal

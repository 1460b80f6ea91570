// Reorders each tree of joins by cost. plan/join_graph.h shows how the tree is taken apart, and
// plan/join_search.h how it is rebuilt.
//
//   (sales JOIN shops) JOIN red_items   =>   (sales JOIN red_items) JOIN shops
#include "plan/join_search.h"
#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

class JoinOrderer : public TopDownRule<std::monostate> {
 public:
  using TopDownRule::TopDownRule;

 private:
  PlanPtr Rewrite(const PlanPtr& plan, std::monostate none) override {
    if (!IsMovableJoin(*plan)) return WithInputs(plan, VisitInputs(plan, none));
    FlatJoins flat = Flatten(plan, shared(), Plan::kMaxDepth);
    for (auto& relation : flat.graph.relations) relation.plan = Visit(relation.plan, none);
    return flat.Restore(SearchJoinOrder(flat.graph, estimator_));
  }

  Estimator estimator_;
};

}  // namespace

PlanPtr OrderJoins(const PlanPtr& root) { return JoinOrderer(root).Visit(root, {}); }

}  // namespace tammar::internal

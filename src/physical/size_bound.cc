#include "physical/size_bound.h"

#include <algorithm>
#include <cmath>

namespace tammar::internal {
namespace {

class Bounds {
 public:
  explicit Bounds(Estimator& estimator) : estimator_(estimator) {}

  double Of(const PlanPtr& plan) {
    if (!known_.contains(plan.get())) {
      const double rows = std::max(1.0, Compute(plan));
      known_[plan.get()] = rows;
    }
    return known_.at(plan.get());
  }

 private:
  double Compute(const PlanPtr& plan) {
    if (const auto* scan = plan->as<ScanNode>()) return scan->table->EstimateRows();
    if (const auto* join = plan->as<JoinNode>()) return OfJoin(*join, *plan);
    if (IsAnyOf<UserNode, UnnestNode, TimeWindowNode, MatchRecognizeNode, NearestNode,
                LookupJoinNode>(plan->node)) {
      return INFINITY;
    }
    double rows = 0;
    for (const PlanPtr& input : plan->inputs) rows += Of(input);
    const auto* aggregate = plan->as<AggregateNode>();
    if (aggregate != nullptr && aggregate->keys.empty()) return 1;
    if (const auto* limit = plan->as<LimitNode>()) return AtMost(limit->count, rows);
    if (const auto* sort = plan->as<SortNode>()) {
      return AtMost(sort->limit.value_or(SIZE_MAX), rows);
    }
    return rows;
  }

  static double AtMost(size_t count, double rows) {
    return std::min(rows, static_cast<double>(count));
  }

  double OfJoin(const JoinNode& join, const Plan& plan) {
    const PlanPtr& left = plan.inputs[0];
    const PlanPtr& right = plan.inputs[1];
    if (!OutputsRight(join.kind) || join.kind == JoinKind::kSingle) return Of(left);
    if (!OutputsLeft(join.kind)) return Of(right);
    double pairs = Of(left) * Of(right);
    for (const JoinKey& key :
         SplitConditions(join.conditions, *left->schema, *right->schema).keys) {
      pairs = std::min({pairs, Of(left) * RowsOfValue(right, key.right),
                        Of(right) * RowsOfValue(left, key.left)});
    }
    if (KeepsUnmatchedLeft(join.kind)) pairs = std::max(pairs, Of(left));
    return KeepsUnmatchedRight(join.kind) ? std::max(pairs, Of(right)) : pairs;
  }

  // How many rows of `side` share one value of `key`, if the values are spread evenly.
  double RowsOfValue(const PlanPtr& side, const ExprPtr& key) {
    return std::max(1.0, Of(side) / estimator_.Of(side).Of(key).domain);
  }

  Estimator& estimator_;
  std::unordered_map<const Plan*, double> known_;
};

}  // namespace

double RowUpperBound(const PlanPtr& plan, Estimator& estimator) {
  return Bounds(estimator).Of(plan);
}

double ScannedRows(const PlanPtr& plan) {
  double rows = 0;
  for (const PlanPtr& node : InputsFirst(plan)) {
    if (const auto* scan = node->as<ScanNode>()) rows = std::max(rows, scan->table->EstimateRows());
  }
  return rows;
}

}  // namespace tammar::internal

// Eager aggregation: groups one side of a join before the join.
//
//   Aggregate sum(amount) by city       Aggregate sum(partial) by city
//     Join on shop = id           =>      Join on shop = id
//       Scan sales                          Aggregate sum(amount) AS partial by shop
//       Scan shops                            Scan sales
//                                           Scan shops
//
// Rows that agree in all columns that the join and the grouping read find the same matches and end
// in the same groups, so they can be combined first. The upper aggregation stays, so no key needs
// to be unique.
#include <algorithm>

#include "expr/evaluator.h"
#include "plan/estimate.h"
#include "plan/rules/rules.h"
#include "plan/two_phase.h"

namespace tammar::internal {
namespace {

class EagerAggregator : public TopDownRule<std::monostate> {
 public:
  using TopDownRule::TopDownRule;

 private:
  PlanPtr Rewrite(const PlanPtr& plan, std::monostate none) override {
    const PlanPtr rewritten = plan->as<AggregateNode>() != nullptr ? GroupEarly(*plan) : nullptr;
    return rewritten ? rewritten : WithInputs(plan, VisitInputs(plan, none));
  }

  // Returns null if the aggregation `plan` cannot be split, or if that does not pay.
  PlanPtr GroupEarly(const Plan& plan) {
    constexpr size_t kLargestExpr = 100;
    const auto is_unfit = [](const ExprPtr& expr) {
      return TreeSize(expr, kLargestExpr) == kLargestExpr || IsVolatile(expr);
    };
    Plan::Node node = plan.node;
    PlanPtr input = plan.inputs[0];
    for (; !IsShared(input) && input->as<ProjectNode>() != nullptr; input = input->inputs[0]) {
      const Replacements definitions = Definitions(input->as<ProjectNode>()->columns);
      node = MapExprs(node, [&](const ExprPtr& expr) { return Substitute(expr, definitions); });
      if (std::ranges::any_of(ExprsOf(node), is_unfit)) return {};
    }
    const auto* join = input->as<JoinNode>();
    if (join == nullptr || IsShared(input) ||
        (join->kind != JoinKind::kInner && join->kind != JoinKind::kLeft) ||
        std::ranges::any_of(join->conditions, IsVolatile) ||
        std::ranges::any_of(ExprsOf(node), IsVolatile)) {
      return {};
    }
    for (const size_t side : {0, 1}) {
      if (const PlanPtr groups = GroupSide(std::get<AggregateNode>(node), input, side)) {
        return Selected(groups, plan.schema->names());
      }
    }
    return {};
  }

  PlanPtr GroupSide(const AggregateNode& node, const PlanPtr& joined, size_t side) {
    const JoinNode& join = *joined->as<JoinNode>();
    const PlanPtr& rows = joined->inputs[side];
    const Schema& schema = *rows->schema;
    // The join may have kept rows from an argument that would fail on them.
    const auto moves = [&](const ExprPtr& e) { return Covers(schema, e) && !CanFail(e, schema); };
    // Padded rows get no partial results, so each aggregate must ignore them, as count(*) does not.
    const auto skips_padding = [](const NamedAggregate& aggregate) {
      return !aggregate.call.args.empty() && aggregate.call.args[0]->is(Expr::Kind::kColumn);
    };
    const bool is_padded = join.kind == JoinKind::kLeft && side == 1;
    if (!std::ranges::all_of(ExprsOf(AggregateNode{{}, node.aggregates}), moves) ||
        (is_padded && !std::ranges::all_of(node.aggregates, skips_padding))) {
      return {};
    }
    const std::optional<TwoPhaseAggregates> phases = SplitIntoTwoPhases(node.aggregates, schema);
    if (!phases) return {};
    NameSet read = ColumnsOf(Conjunction(join.conditions));
    for (const NamedExpr& key : node.keys) CollectColumns(key.expr, read);
    AggregateNode early{{}, phases->partial};
    for (const auto& [name, type] : schema.fields()) {
      if (!read.contains(name)) continue;
      if (EqualValuesMayDiffer(type)) return {};
      early.keys.push_back({name, ColumnRef(name)});
    }
    if (early.keys.empty()) return {};
    const PlanPtr groups = Replan(std::move(early), {rows});
    // A join to a single row costs less than the grouping would.
    if (estimator_.Of(joined->inputs[1 - side]).rows <= 1 || !Pays(rows, groups, joined)) return {};
    std::vector<PlanPtr> inputs = joined->inputs;
    inputs[side] = groups;
    for (PlanPtr& input : inputs) input = Visit(input, {});
    return phases->Finish(
        Replan(AggregateNode{node.keys, phases->combining}, {Replan(join, std::move(inputs))}));
  }

  // The groups must be few, and the join must not be about to drop most of them.
  bool Pays(const PlanPtr& input, const PlanPtr& groups, const PlanPtr& joined) {
    constexpr double kMinRowsPerGroup = 4;
    constexpr double kMinJoinedShare = 0.5;
    const double rows = estimator_.Of(input).rows;
    return estimator_.Of(groups).rows * kMinRowsPerGroup <= rows &&
           estimator_.Of(joined).rows >= kMinJoinedShare * rows;
  }

  Estimator estimator_;
};

}  // namespace

PlanPtr AggregateBelowJoins(const PlanPtr& root) { return EagerAggregator(root).Visit(root, {}); }

}  // namespace tammar::internal

// Scans a table once where its rows are joined to an aggregation of the same table, as in TPC-H
// Q17.
//
//   Join on T.k = k                     Join on S.k = k
//     Join on T.k = R.k                   Join on S.k = R.k
//       T                         =>        S = (T semi join R), shared
//       R                                   R
//     Aggregate avg(v) by k               Aggregate avg(v) by k
//       T                                   S
//
// Only the groups whose keys are in R can match, and S has all their rows. A semi join repeats no
// row, so R's keys need not be unique. T may itself be a join of scans.
#include <algorithm>
#include <ranges>

#include "expr/properties.h"
#include "plan/join_search.h"
#include "plan/rules/rules.h"
#include "plan/scan_join.h"

namespace tammar::internal {
namespace {

// The columns that the graph's conditions make equal to `name`, which have its type.
NameSet EqualTo(const std::string& name, const JoinGraph& graph) {
  const auto type_of = [&](const std::string& column) -> Type {
    for (const auto& [plan, join] : graph.relations) {
      if (plan->schema->Find(column)) return plan->schema->TypeOf(column);
    }
    return TypeId::kUnknown;
  };
  const Type type = type_of(name);
  NameSet equal = {name};
  const auto suits = [&](const ExprPtr& side) {
    return side->is(Expr::Kind::kColumn) && type_of(side->name) == type;
  };
  for (size_t before = 0; before < equal.size() && !type.is(TypeId::kUnknown);) {
    before = equal.size();
    for (const ExprPtr& condition : graph.conditions) {
      const Exprs& sides = condition->args;
      if (IsEquality(*condition) && std::ranges::all_of(sides, suits) &&
          (equal.contains(sides[0]->name) || equal.contains(sides[1]->name))) {
        equal.insert({sides[0]->name, sides[1]->name});
      }
    }
  }
  return equal;
}

// The input column that `column` is, if it is a bare one of `columns`; else null.
ExprPtr SourceOf(const std::vector<NamedExpr>& columns, const ExprPtr& column) {
  if (!column) return nullptr;
  const auto found = std::ranges::find(columns, column->name, &NamedExpr::name);
  return found != columns.end() && found->expr->is(Expr::Kind::kColumn) ? found->expr : nullptr;
}

// An aggregation of scans, beneath projections.
struct AggregatedScans {
  std::vector<PlanPtr> steps;  // From the top, down to the aggregation.
  FlatJoins input;
  ScanJoin join;

  // Traces an output column to the column of `join` that it groups by. Returns null if it is no
  // grouping key.
  ExprPtr GroupedColumn(ExprPtr column) const {
    for (const PlanPtr& step : steps) {
      const auto* project = step->as<ProjectNode>();
      column =
          SourceOf(project != nullptr ? project->columns : step->as<AggregateNode>()->keys, column);
    }
    return SourceOf(input.columns, column);
  }

  // The same aggregation and projections, over `rows` in place of `join`.
  PlanPtr Over(const PlanPtr& rows) const {
    PlanPtr plan = input.Restore(rows);
    for (const PlanPtr& step : std::views::reverse(steps)) plan = WithInputs(step, {plan});
    return plan;
  }
};

class ScanSharer : public TopDownRule<std::monostate> {
 public:
  using TopDownRule::TopDownRule;

 private:
  PlanPtr Rewrite(const PlanPtr& plan, std::monostate none) override {
    const PlanPtr rewritten = ShareScans(plan);
    return rewritten ? rewritten : WithInputs(plan, VisitInputs(plan, none));
  }

  std::optional<AggregatedScans> AsAggregatedScans(PlanPtr plan) const {
    std::vector<PlanPtr> steps;
    while (steps.empty() || steps.back()->as<ProjectNode>() != nullptr) {
      if (IsShared(plan) || plan->inputs.empty()) return std::nullopt;
      steps.push_back(plan);
      plan = steps.back()->inputs[0];
    }
    if (steps.back()->as<AggregateNode>() == nullptr || IsShared(plan)) return std::nullopt;
    FlatJoins input = Flatten(plan, shared(), ScanJoin::kMaxJoins);
    std::optional<ScanJoin> join = ScanJoin::Of(input.graph, shared());
    if (!join) return std::nullopt;
    return AggregatedScans{std::move(steps), std::move(input), *std::move(join)};
  }

  // Null if `plan` is not such a join.
  PlanPtr ShareScans(const PlanPtr& plan) {
    const auto* join = plan->as<JoinNode>();
    if (join == nullptr || KeepsUnmatchedRight(join->kind) || IsShared(plan->inputs[0])) return {};
    std::optional<AggregatedScans> aggregated = AsAggregatedScans(plan->inputs[1]);
    if (!aggregated) return {};
    const FlatJoins outer = Flatten(plan->inputs[0], shared(), ScanJoin::kMaxJoins);
    std::optional<ScanJoin::Match> match = aggregated->join.FindIn(outer.graph, shared());
    if (!match) return {};
    const JoinConditions conditions =
        SplitConditions(join->conditions, *plan->inputs[0]->schema, *plan->inputs[1]->schema);
    for (const auto& [left, right, nulls_match] : conditions.keys) {
      if (!left->is(Expr::Kind::kColumn) || !right->is(Expr::Kind::kColumn)) continue;
      const ExprPtr key = aggregated->GroupedColumn(right);
      if (!key) continue;
      const NameSet equal = EqualTo(SourceOf(outer.columns, left)->name, outer.graph);
      const auto is_key = [&](const NamedExpr& column) {
        return equal.contains(column.name) && column.expr->name == key->name;
      };
      if (std::ranges::none_of(match->columns, is_key)) continue;
      const PlanPtr rows = Restrict(aggregated->join, key, equal, match->rest);
      if (!rows) continue;
      auto& relations = match->rest.relations;
      relations.insert(relations.begin(), {Projected(rows, match->columns)});
      return WithInputs(
          plan, {outer.Restore(SearchJoinOrder(match->rest, estimator_)), aggregated->Over(rows)});
    }
    return {};
  }

  // Semi joins `join` on `key` to a relation of `rest` that has one of the columns `equal`. Returns
  // null unless that leaves few rows. On success it also applies this rule to the relations of
  // `rest`.
  PlanPtr Restrict(const ScanJoin& join, const ExprPtr& key, const NameSet& equal,
                   JoinGraph& rest) {
    const auto restricted = [&](const PlanPtr& relation, const std::string& column) {
      const std::string name = PrivateName(column);
      JoinGraph graph = join.graph();
      graph.relations.push_back({Projected(relation, {{name, ColumnRef(column)}}),
                                 {JoinKind::kSemi, {Call("=", {key, ColumnRef(name)})}}});
      return SearchJoinOrder(std::move(graph), estimator_);
    };
    for (const auto& [relation, own_join] : rest.relations) {
      for (const std::string& column : equal) {
        if (own_join.kind != JoinKind::kInner || !relation->schema->Find(column)) continue;
        if (!join.IsWorthKeeping(estimator_.Of(restricted(relation, column)))) continue;
        for (JoinGraph::Relation& other : rest.relations) other.plan = Visit(other.plan, {});
        return restricted(relation, column);
      }
    }
    return {};
  }

  Estimator estimator_;
};

}  // namespace

PlanPtr AggregateJoinedRows(const PlanPtr& root) { return ScanSharer(root).Visit(root, {}); }

}  // namespace tammar::internal

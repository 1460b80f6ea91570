// Copies the comparisons that hold for a join key to the key on the other side.
//
//   Join on a = b                   Join on a = b
//     Scan t where a < 10     =>      Scan t where a < 10
//     Scan u                          Filter b < 10
//                                       Scan u
//
// A side whose unmatched rows the join keeps gets no filter.
#include <algorithm>

#include "expr/evaluator.h"
#include "expr/properties.h"
#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

// Comparisons of a column with constants that all rows meet, by that column.
using Facts = std::map<std::string, Exprs>;

void AddFact(const ExprPtr& conjunct, const Schema& schema, Facts& facts) {
  const ComparisonInfo* comparison = AsComparison(*conjunct);
  const bool narrows =
      comparison != nullptr ? !comparison->is_inequality() : conjunct->is_call("in");
  if (!narrows) return;
  const ExprPtr& column = conjunct->args[0];
  if (column->is(Expr::Kind::kColumn) && ColumnsOf(conjunct).size() == 1 && !IsVolatile(conjunct) &&
      !CanFail(conjunct, schema)) {
    facts[column->name].push_back(conjunct);
  }
}

// The facts about `column`, as conditions on the column `name`.
Exprs Restated(const Facts& facts, const ExprPtr& column, const std::string& name) {
  const auto found = facts.find(column->name);
  if (!column->is(Expr::Kind::kColumn) || found == facts.end()) return {};
  Exprs restated;
  for (const ExprPtr& fact : found->second) {
    restated.push_back(Substitute(fact, {{column->name, ColumnRef(name)}}));
  }
  return restated;
}

Facts Renamed(const Facts& facts, const std::vector<NamedExpr>& columns) {
  Facts renamed;
  for (const auto& [name, expr] : columns) {
    if (Exprs restated = Restated(facts, expr, name); !restated.empty()) {
      renamed[name] = std::move(restated);
    }
  }
  return renamed;
}

class FilterInferrer {
 public:
  PlanPtr Infer(const PlanPtr& plan) {
    const auto* join = plan->as<JoinNode>();
    if (join == nullptr) return plan;
    const auto [keys, residual] =
        SplitConditions(join->conditions, *plan->inputs[0]->schema, *plan->inputs[1]->schema);
    std::vector<PlanPtr> inputs = plan->inputs;
    for (const JoinKey& key : keys) {
      if (!KeepsUnmatchedRight(join->kind)) Transfer(inputs[0], key.left, inputs[1], key.right);
      if (!KeepsUnmatchedLeft(join->kind)) Transfer(inputs[1], key.right, inputs[0], key.left);
    }
    return WithInputs(plan, std::move(inputs));
  }

 private:
  void Transfer(const PlanPtr& from, const ExprPtr& from_key, PlanPtr& to, const ExprPtr& to_key) {
    // Keys that are bare columns have one type, or an unknown one.
    if (!to_key->is(Expr::Kind::kColumn)) return;
    Exprs added = Restated(FactsOf(from), from_key, to_key->name);
    if (added.empty() || from->schema->TypeOf(from_key->name) != to->schema->TypeOf(to_key->name)) {
      return;
    }
    const Exprs known = Restated(FactsOf(to), to_key, to_key->name);
    std::erase_if(added, [&](const ExprPtr& fact) { return Contains(known, fact); });
    to = Filtered(to, std::move(added));
  }

  const Facts& FactsOf(const PlanPtr& plan) {
    const auto known = facts_.find(plan);
    if (known != facts_.end()) return known->second;
    Facts facts;
    if (const auto* scan = plan->as<ScanNode>()) {
      for (const ExprPtr& filter : scan->filters) {
        AddFact(filter, *scan->table->scannable_schema(), facts);
      }
      facts = Renamed(facts, scan->columns);
    } else if (const auto* filter = plan->as<FilterNode>()) {
      facts = FactsOf(plan->inputs[0]);
      for (const ExprPtr& conjunct : Conjuncts(filter->condition)) {
        AddFact(conjunct, *plan->schema, facts);
      }
    } else if (const auto* project = plan->as<ProjectNode>()) {
      facts = Renamed(FactsOf(plan->inputs[0]), project->columns);
    } else if (const auto* aggregate = plan->as<AggregateNode>()) {
      facts = Renamed(FactsOf(plan->inputs[0]), aggregate->keys);
    } else if (const auto* join = plan->as<JoinNode>()) {
      if (OutputsLeft(join->kind) && !KeepsUnmatchedRight(join->kind)) {
        facts = FactsOf(plan->inputs[0]);
      }
      if (OutputsRight(join->kind) && !KeepsUnmatchedLeft(join->kind)) {
        facts.merge(Facts(FactsOf(plan->inputs[1])));
      }
    }
    return facts_.emplace(plan, std::move(facts)).first->second;
  }

  std::unordered_map<PlanPtr, Facts> facts_;
};

}  // namespace

PlanPtr FiltersFromEqualities(const PlanPtr& root) {
  FilterInferrer inferrer;
  return TransformUp(root, [&](const PlanPtr& plan, bool) { return inferrer.Infer(plan); });
}

}  // namespace tammar::internal

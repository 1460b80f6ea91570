#include "plan/correlation.h"

#include <algorithm>

#include "expr/evaluator.h"
#include "ops/aggregate/function.h"
#include "plan/recursion.h"

namespace tammar::internal {
namespace {

class ConditionLifter {
 public:
  explicit ConditionLifter(const Correlation& correlation) : correlation_(correlation) {}

  std::optional<Decorrelated> Lift(const PlanPtr& plan) {
    if (!correlation_.Touches(plan)) return Decorrelated{plan, {}};
    if (plan->as<RecursiveNode>() != nullptr) return std::nullopt;
    // A shared node would be copied for each consumer.
    if (visited_.contains(plan.get())) return std::nullopt;
    visited_.insert(plan.get());
    std::optional<Decorrelated> input = Lift(plan->inputs[0]);
    if (!input) return std::nullopt;
    if (const auto* filter = plan->as<FilterNode>()) {
      Exprs local = LiftOut(Conjuncts(filter->condition), input->conditions);
      input->plan = Filtered(input->plan, std::move(local));
      return input;
    }
    if (const auto* join = plan->as<JoinNode>()) return LiftJoin(*join, *plan, *std::move(input));
    if (AnyTouches(ExprsOf(plan->node))) return std::nullopt;
    if (const auto* project = plan->as<ProjectNode>()) return LiftProject(*project, *input);
    if (const auto* node = plan->as<AggregateNode>(); node != nullptr && !node->keys.empty()) {
      return GroupByConditions(correlation_, *node, *input);
    }
    return std::nullopt;
  }

 private:
  bool AnyTouches(const Exprs& exprs) const {
    return std::ranges::any_of(exprs, [&](const ExprPtr& e) { return correlation_.Touches(e); });
  }

  // Appends the conjuncts that must move up to `lifted`, and returns the others. A volatile one
  // moves too, since it has to be computed anew for each outer row.
  Exprs LiftOut(const Exprs& conjuncts, Exprs& lifted) const {
    Exprs local;
    for (const ExprPtr& conjunct : conjuncts) {
      if (correlation_.Touches(conjunct) || IsVolatile(conjunct)) {
        lifted.push_back(correlation_.Resolve(conjunct));
      } else {
        local.push_back(conjunct);
      }
    }
    return local;
  }

  // The projection also has to pass on the columns that the lifted conditions read.
  static Decorrelated LiftProject(ProjectNode project, const Decorrelated& input) {
    Replacements passed_on;
    Exprs conditions;
    for (const ExprPtr& condition : input.conditions) {
      for (const std::string& name : ColumnsOf(condition)) {
        if (!input.plan->schema->Find(name) || passed_on.contains(name)) continue;
        project.columns.push_back({PrivateName(name), ColumnRef(name)});
        passed_on[name] = ColumnRef(project.columns.back().name);
      }
      conditions.push_back(Substitute(condition, passed_on));
    }
    return {MakePlan(std::move(project), {input.plan}), std::move(conditions)};
  }

  std::optional<Decorrelated> LiftJoin(JoinNode join, const Plan& plan, Decorrelated left) {
    PlanPtr right = plan.inputs[1];
    if (join.kind == JoinKind::kInner) {
      const std::optional<Decorrelated> lifted = Lift(right);
      if (!lifted) return std::nullopt;
      right = lifted->plan;
      std::ranges::copy(lifted->conditions, std::back_inserter(left.conditions));
      join.conditions = LiftOut(join.conditions, left.conditions);
    } else if (KeepsUnmatchedRight(join.kind) || join.kind == JoinKind::kSingle ||
               correlation_.Touches(right) || AnyTouches(join.conditions)) {
      return std::nullopt;
    }
    left.plan = MakePlan(std::move(join), {left.plan, right});
    return left;
  }

  const Correlation& correlation_;
  PlanSet visited_;
};

}  // namespace

Correlation::Correlation(PlanPtr outer, const PlanPtr& subquery) : outer_(std::move(outer)) {
  const std::vector<PlanPtr> nodes = InputsFirst(subquery);
  for (const PlanPtr& plan : nodes) {
    for (const ExprPtr& expr : ExprsOf(plan->node)) {
      AnyNode(expr, [&](const Expr& node) {
        if (!IsReference(node)) return false;
        columns_.insert(node.name);
        correlated_.insert(plan.get());
        return false;
      });
    }
  }
  if (!correlated_.empty()) PropagateToConsumers(nodes);
}

// A node is correlated if one of its inputs is. A correlated recursion has different rows for each
// outer row, so the scans of its tables are correlated too, and the loop repeats until it finds no
// more such tables.
void Correlation::PropagateToConsumers(const std::vector<PlanPtr>& nodes) {
  std::set<TablePtr> tables;
  for (size_t known = SIZE_MAX; known != tables.size();) {
    known = tables.size();
    for (const PlanPtr& plan : nodes) {
      const auto* scan = plan->as<ScanNode>();
      if (std::ranges::any_of(plan->inputs, [&](const PlanPtr& input) { return Touches(input); }) ||
          (scan != nullptr && tables.contains(scan->table))) {
        correlated_.insert(plan.get());
      }
      const auto* recursion = plan->as<RecursiveNode>();
      if (recursion == nullptr || !Touches(plan)) continue;
      for (const TablePtr& table : TablesOf(*recursion)) tables.insert(table);
    }
  }
}

bool Correlation::IsReference(const Expr& node) const {
  return node.is(Expr::Kind::kOuterColumn) && outer_->schema->Find(node.name);
}

bool Correlation::Touches(const ExprPtr& expr) const {
  return AnyNode(expr, [&](const Expr& node) { return IsReference(node); });
}

ExprPtr Correlation::Resolve(const ExprPtr& expr,
                             const std::map<std::string, std::string>& names) const {
  if (!IsReference(*expr)) {
    return MapChildren(expr, [&](const ExprPtr& child) { return Resolve(child, names); });
  }
  const auto renamed = names.find(expr->name);
  return ColumnRef(renamed == names.end() ? expr->name : renamed->second);
}

std::optional<Decorrelated> LiftConditions(const Correlation& correlation, const PlanPtr& plan) {
  return ConditionLifter(correlation).Lift(plan);
}

std::optional<Decorrelated> GroupByConditions(const Correlation& correlation, AggregateNode node,
                                              const Decorrelated& input) {
  const Schema& outer = *correlation.outer()->schema;
  auto [keys, conditions] = SplitConditions(input.conditions, outer, *input.plan->schema);
  for (const ExprPtr& condition : conditions) {
    if (!Covers(outer, condition) || IsVolatile(condition)) return std::nullopt;
  }
  for (const JoinKey& key : keys) {
    node.keys.push_back({PrivateName(*ColumnsOf(key.right).begin()), key.right});
    conditions.push_back(Call(key.nulls_match ? "is_not_distinct_from" : "=",
                              {key.left, ColumnRef(node.keys.back().name)}));
  }
  return Decorrelated{MakePlan(std::move(node), {input.plan}), std::move(conditions)};
}

ExprPtr OrValueOfNoRows(const AggregateCall& call, ExprPtr column) {
  if (!FunctionOf(call).is_zero_without_rows) return column;
  return Call("coalesce", {std::move(column), Literal(Value::Integer(TypeId::kUInt8, 0))});
}

}  // namespace tammar::internal

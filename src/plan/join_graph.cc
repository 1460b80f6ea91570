#include "plan/join_graph.h"

#include <algorithm>

#include "expr/evaluator.h"
#include "expr/properties.h"

namespace tammar::internal {
namespace {

// Whether it has the form of a key or a bound, such as `x < y`, `x IN (y, z)` or `abs(x - y) < c`.
bool MayBeLookup(const ExprPtr& condition) {
  const auto is_difference = [](const ExprPtr& side) {
    const ExprPtr& inner = side->is_call("abs") ? side->args[0] : side;
    return inner->is_call("-") && inner->args.size() == 2 &&
           std::ranges::all_of(inner->args, ReadsColumn);
  };
  if (condition->is_call("in")) return std::ranges::all_of(condition->args, ReadsColumn);
  const ComparisonInfo* test = AsComparison(*condition);
  if (test == nullptr) return false;
  if (test->is_bound() && std::ranges::any_of(condition->args, is_difference)) return true;
  return (test->is_equality() || test->is_bound()) &&
         std::ranges::all_of(condition->args, ReadsColumn);
}

// Whether `condition` can fail only in a key or a bound. Those are computed for all rows of their
// side in any join order, so moving them raises no new error. An OR qualifies if each of its
// operands has a lookup, since it then becomes a join for each.
bool FailsOnlyInLookups(const ExprPtr& condition, const Schema& both) {
  const auto is_safe = [&](const ExprPtr& each) {
    return MayBeLookup(each) || !CanFail(each, both);
  };
  const auto is_safe_branch = [&](const ExprPtr& disjunct) {
    const Exprs conjuncts = Conjuncts(disjunct);
    return std::ranges::any_of(conjuncts, MayBeLookup) && std::ranges::all_of(conjuncts, is_safe);
  };
  return is_safe(condition) ||
         (condition->is_call("or") && std::ranges::all_of(condition->args, is_safe_branch));
}

// Splits a join's conditions into those that may be tested on other rows than now, and the rest.
std::pair<Exprs, Exprs> SplitMovable(const Plan& plan) {
  const Schema& left = *plan.inputs[0]->schema;
  const Schema& right = *plan.inputs[1]->schema;
  const SchemaPtr both = SideBySide(left, right);
  std::pair<Exprs, Exprs> split;
  for (const ExprPtr& condition : plan.as<JoinNode>()->conditions) {
    if (!IsVolatile(condition) && FailsOnlyInLookups(condition, *both)) {
      split.first.push_back(condition);
    } else {
      split.second.push_back(condition);
    }
  }
  return split;
}

// Whether `plan` is a join that can be taken apart. The top one's conditions that cannot move
// are tested after all joins.
bool CanFlatten(const Plan& plan, bool is_top) {
  using enum JoinKind;
  const auto* join = plan.as<JoinNode>();
  if (join == nullptr) return false;
  if (join->kind == kInner) return is_top || SplitMovable(plan).second.empty();
  const bool attaches =
      join->kind == kLeft || join->kind == kSemi || join->kind == kAnti || join->kind == kMark;
  return attaches && SplitMovable(plan).second.empty() &&
         !SplitConditions(join->conditions, *plan.inputs[0]->schema, *plan.inputs[1]->schema)
              .keys.empty();
}

// Builds the join graph, and renames columns as needed to make their names unique in it.
class JoinFlattener {
 public:
  JoinFlattener(const PlanSet& shared, size_t max_joins) : shared_(shared), max_joins_(max_joins) {}

  FlatJoins Run(const PlanPtr& plan) && {
    const bool is_join = IsMovableJoin(*plan);
    const Replacements names = is_join ? AddJoin(*plan) : Add(plan);
    std::vector<NamedExpr> columns = ColumnRefs(plan->schema->names());
    for (NamedExpr& column : columns) column.expr = names.at(column.name);
    return {std::move(graph_), std::move(columns), is_join ? SplitMovable(*plan).second : Exprs()};
  }

 private:
  // Returns the graph's names for the columns of `plan`, for which CanFlatten holds.
  Replacements AddJoin(const Plan& plan) {
    ++joins_;
    JoinNode join = *plan.as<JoinNode>();
    Replacements names = Add(plan.inputs[0]);
    if (join.kind == JoinKind::kInner) {
      names.merge(Add(plan.inputs[1]));
      for (const ExprPtr& condition : SplitMovable(plan).first) {
        graph_.conditions.push_back(Substitute(condition, names));
      }
      return names;
    }
    Replacements both = AddRelation(plan.inputs[1]);
    both.insert(names.begin(), names.end());
    for (ExprPtr& condition : join.conditions) condition = Substitute(condition, both);
    if (join.kind == JoinKind::kMark) {
      const std::string mark = FreeName(join.mark);
      names[join.mark] = ColumnRef(mark);
      join.mark = mark;
    }
    graph_.relations.back().join = join;
    return OutputsRight(join.kind) ? both : names;
  }

  // Whether `plan` is a join that can be flattened, perhaps beneath nodes that Add looks through.
  bool LeadsToJoin(const PlanPtr& plan) const {
    if (shared_.contains(plan.get())) return false;
    if (const auto* project = plan->as<ProjectNode>()) {
      return AreColumnRefs(project->columns) && LeadsToJoin(plan->inputs[0]);
    }
    if (const auto* filter = plan->as<FilterNode>()) {
      return !IsVolatile(filter->condition) && !CanFail(filter->condition, *plan->schema) &&
             LeadsToJoin(plan->inputs[0]);
    }
    return joins_ < max_joins_ && CanFlatten(*plan, /*is_top=*/false);
  }

  Replacements Add(const PlanPtr& plan) {
    if (!LeadsToJoin(plan)) return AddRelation(plan);
    if (plan->as<JoinNode>() != nullptr) return AddJoin(*plan);
    Replacements names = Add(plan->inputs[0]);
    if (const auto* filter = plan->as<FilterNode>()) {
      std::ranges::copy(Conjuncts(Substitute(filter->condition, names)),
                        std::back_inserter(graph_.conditions));
      return names;
    }
    Replacements renamed;
    for (const auto& [name, column] : plan->as<ProjectNode>()->columns) {
      renamed[name] = names.at(column->name);
    }
    return renamed;
  }

  Replacements AddRelation(const PlanPtr& plan) {
    Replacements names;
    std::vector<NamedExpr> columns = ColumnRefs(plan->schema->names());
    for (auto& [name, column] : columns) {
      name = FreeName(name);
      names[column->name] = ColumnRef(name);
    }
    graph_.relations.push_back({Projected(plan, std::move(columns))});
    return names;
  }

  std::string FreeName(const std::string& name) {
    if (used_.contains(name)) return PrivateName(name);
    used_.insert(name);
    return name;
  }

  const PlanSet& shared_;
  size_t max_joins_;
  JoinGraph graph_;
  NameSet used_;
  size_t joins_ = 0;
};

}  // namespace

PlanPtr FlatJoins::Restore(PlanPtr joined) const {
  return Filtered(Projected(std::move(joined), columns), last);
}

bool IsMovableJoin(const Plan& plan) { return CanFlatten(plan, /*is_top=*/true); }

FlatJoins Flatten(const PlanPtr& plan, const PlanSet& shared, size_t max_joins) {
  return JoinFlattener(shared, max_joins).Run(plan);
}

}  // namespace tammar::internal

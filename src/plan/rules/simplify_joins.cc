// Replaces joins by cheaper kinds. A filter that rejects nulls drops the padded rows of an outer
// join, and a filter on the mark of a mark join keeps just the matched or the unmatched rows.
//
//   Filter u.x > 0                =>   Filter u.x > 0
//     Join left (t, u)                   Join inner (t, u)
//
//   Filter NOT m                  =>   Join anti (t, u)
//     Join mark as m (t, u)
#include <algorithm>

#include "expr/properties.h"
#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

// Subexpressions can be shared, so a search without a limit could take exponential time.
constexpr int kMaxStrictDepth = 8;

// Adds the columns in which a null makes `expr` null.
void AddStrictColumns(const ExprPtr& expr, NameSet& columns, int depth = kMaxStrictDepth) {
  using Strictness = ScalarProperties::Strictness;
  if (expr->is(Expr::Kind::kColumn)) columns.insert(expr->name);
  if (depth == 0 || expr->args.empty()) return;
  const Strictness strictness = PropertiesOf(*expr).strictness;
  if (expr->is(Expr::Kind::kCast) || strictness == Strictness::kFirst) {
    AddStrictColumns(expr->args[0], columns, depth - 1);
  } else if (strictness == Strictness::kAll) {
    for (const ExprPtr& arg : expr->args) AddStrictColumns(arg, columns, depth - 1);
  }
}

// Adds the columns in which a null keeps `condition` from being true.
void AddRejectedColumns(const ExprPtr& condition, NameSet& columns) {
  for (const ExprPtr& conjunct : Conjuncts(condition)) {
    AddStrictColumns(conjunct->is_call("is_not_null") ? conjunct->args[0] : conjunct, columns);
  }
}

JoinKind Narrowed(JoinKind kind, bool needs_left, bool needs_right) {
  if (kind != JoinKind::kLeft && kind != JoinKind::kRight && kind != JoinKind::kFull) return kind;
  const bool keeps_left = KeepsUnmatchedLeft(kind) && !needs_right;
  const bool keeps_right = KeepsUnmatchedRight(kind) && !needs_left;
  if (keeps_left) return keeps_right ? JoinKind::kFull : JoinKind::kLeft;
  return keeps_right ? JoinKind::kRight : JoinKind::kInner;
}

// The request is the set of columns in which a null will get its row dropped further up.
class JoinSimplifier : public TopDownRule<NameSet> {
 public:
  using TopDownRule::TopDownRule;

 private:
  PlanPtr Rewrite(const PlanPtr& plan, NameSet rejected) override {
    if (const auto* join = plan->as<JoinNode>()) return SimplifyJoin(*join, plan, rejected);
    if (const auto* filter = plan->as<FilterNode>()) {
      if (PlanPtr simplified = MarkJoinToSemiJoin(*filter, plan->inputs[0], rejected)) {
        return simplified;
      }
      AddRejectedColumns(filter->condition, rejected);
    } else if (const auto* project = plan->as<ProjectNode>()) {
      const NameSet above = std::exchange(rejected, {});
      for (const auto& [name, expr] : project->columns) {
        if (above.contains(name)) AddStrictColumns(expr, rejected);
      }
    } else {
      rejected.clear();
    }
    return WithInputs(plan, VisitInputs(plan, rejected));
  }

  PlanPtr SimplifyJoin(JoinNode join, const PlanPtr& plan, const NameSet& rejected) {
    const auto among = [&](const PlanPtr& side, bool is_emitted) {
      NameSet names = is_emitted ? rejected : NameSet();
      std::erase_if(names, [&](const std::string& name) { return !side->schema->Find(name); });
      return names;
    };
    NameSet left = among(plan->inputs[0], OutputsLeft(join.kind));
    // To drop a second match early would hide its error.
    NameSet right =
        among(plan->inputs[1], OutputsRight(join.kind) && join.kind != JoinKind::kSingle);
    join.kind = Narrowed(join.kind, !left.empty(), !right.empty());
    if (!KeepsUnmatchedLeft(join.kind)) AddRejectedColumns(Conjunction(join.conditions), left);
    if (!KeepsUnmatchedRight(join.kind)) AddRejectedColumns(Conjunction(join.conditions), right);
    std::vector<PlanPtr> inputs = {Visit(plan->inputs[0], std::move(left)),
                                   Visit(plan->inputs[1], std::move(right))};
    if (join.kind == plan->as<JoinNode>()->kind) return WithInputs(plan, std::move(inputs));
    return Replan(std::move(join), std::move(inputs));
  }

  PlanPtr MarkJoinToSemiJoin(const FilterNode& filter, const PlanPtr& input, NameSet rejected) {
    const auto* join = input->as<JoinNode>();
    if (join == nullptr || join->kind != JoinKind::kMark || IsShared(input)) return {};
    for (const bool is_semi : {true, false}) {
      const ExprPtr test = is_semi ? ColumnRef(join->mark) : Call("not", {ColumnRef(join->mark)});
      Exprs rest = Conjuncts(filter.condition);
      if (!Contains(rest, test)) continue;
      std::erase_if(rest, [&](const ExprPtr& e) { return *e == *test; });
      AddRejectedColumns(Conjunction(rest), rejected);
      const JoinNode filtering{is_semi ? JoinKind::kSemi : JoinKind::kAnti, join->conditions};
      return Filtered(Extended(SimplifyJoin(filtering, input, rejected),
                               {{join->mark, Literal(Value::Bool(is_semi))}}),
                      std::move(rest));
    }
    return {};
  }
};

}  // namespace

PlanPtr SimplifyJoins(const PlanPtr& root) { return JoinSimplifier(root).Visit(root, {}); }

}  // namespace tammar::internal

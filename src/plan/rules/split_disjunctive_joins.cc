// A join on an OR has no key, and would try all pairs of rows. This rule makes a join for each
// operand, which can use a key or a bound.
//
//   Join on a = x OR b = y    =>   Union
//                                    Join on a = x
//                                    Join on b = y AND (a = x) IS NOT TRUE
//
// Each join leaves out the pairs that an earlier one has found. Semi, anti and mark joins become a
// chain of mark joins, and an outer join adds its unmatched rows to the union.
#include <algorithm>

#include "expr/evaluator.h"
#include "plan/estimate.h"
#include "plan/join_bounds.h"
#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

// The operands of an OR, and the equalities that an IN stands for.
Exprs DisjunctsOf(const ExprPtr& condition, const Schema& both) {
  if (condition->is_call("or")) return condition->args;
  if (!condition->is_call("in")) return {};
  Exprs equalities;
  for (const ExprPtr& item : std::span(condition->args).subspan(1)) {
    // Items of several types are all compared in the widest.
    if (TypeOf(item, both) != TypeOf(condition->args[1], both)) return {};
    equalities.push_back(Call("=", {condition->args[0], item}));
  }
  return equalities;
}

ExprPtr SurelyTrue(const ExprPtr& condition) {
  return Call("coalesce", {CastTo(condition, TypeId::kBool), Literal(Value::Bool(false))});
}

// One disjunct, by the sides that its conjuncts read.
struct Branch {
  Branch(const ExprPtr& disjunct, const Schema& left, const Schema& right) {
    for (const ExprPtr& conjunct : Conjuncts(disjunct)) {
      const auto suits = [&](const Schema& side) {
        return Covers(side, conjunct) && !CanFail(conjunct, side);
      };
      const bool is_bool = TypeOf(conjunct, *SideBySide(left, right)).is(TypeId::kBool);
      const ExprPtr test = is_bool ? conjunct : CastTo(conjunct, TypeId::kBool);
      if (suits(left)) {
        of_left.push_back(test);
      } else if (suits(right)) {
        of_right.push_back(test);
      } else {
        of_both.push_back(test);
      }
    }
    const auto [keys, residual] = SplitConditions(of_both, left, right);
    can_look_up = !keys.empty() || !ChooseBounds(residual, left, right).empty();
  }

  Exprs of_left;
  Exprs of_right;
  Exprs of_both;
  bool can_look_up = false;
};

// A join on `common` and an OR of `disjuncts`, as one join for each of those.
class DisjunctiveJoin {
 public:
  DisjunctiveJoin(PlanPtr left, PlanPtr right, Exprs common, Exprs disjuncts)
      : left_(std::move(left)),
        right_(std::move(right)),
        common_(std::move(common)),
        disjuncts_(std::move(disjuncts)) {
    for (const ExprPtr& each : disjuncts_) {
      branches_.emplace_back(each, *left_->schema, *right_->schema);
    }
  }

  // Whether each branch looks its rows up, or matches all the pairs that it tries.
  bool IsLinear() const {
    const auto is_linear = [](const Branch& b) { return b.can_look_up || b.of_both.empty(); };
    return std::ranges::any_of(branches_, &Branch::can_look_up) &&
           std::ranges::all_of(branches_, is_linear);
  }

  PlanPtr Plan(const JoinNode& join, const Schema& schema) const {
    if (join.kind == JoinKind::kMark) return Selected(WithMarkColumn(join.mark), schema.names());
    if (!OutputsRight(join.kind)) return LeftRows(/*with_match=*/join.kind == JoinKind::kSemi);
    std::vector<PlanPtr> inputs = Pairs();
    if (KeepsUnmatchedLeft(join.kind)) inputs.push_back(Padded(LeftRows(false), schema));
    if (KeepsUnmatchedRight(join.kind)) {
      const DisjunctiveJoin mirrored(right_, left_, common_, disjuncts_);
      inputs.push_back(Padded(mirrored.LeftRows(false), schema));
    }
    return Replan(UnionNode{}, std::move(inputs));
  }

 private:
  Exprs ConditionsOf(const Branch& branch, const Exprs& further) const {
    Exprs conditions = common_;
    conditions.insert(conditions.end(), further.begin(), further.end());
    conditions.insert(conditions.end(), branch.of_both.begin(), branch.of_both.end());
    return conditions;
  }

  // Returns an inner join for each branch. A pair of rows comes from the first branch that matches
  // it.
  std::vector<PlanPtr> Pairs() const {
    std::vector<PlanPtr> inputs;
    Exprs not_earlier;
    for (size_t i = 0; i < branches_.size(); ++i) {
      const Branch& branch = branches_[i];
      inputs.push_back(
          Replan(JoinNode{JoinKind::kInner, ConditionsOf(branch, not_earlier)},
                 {Filtered(left_, branch.of_left), Filtered(right_, branch.of_right)}));
      not_earlier.push_back(Call("not", {SurelyTrue(disjuncts_[i])}));
    }
    return inputs;
  }

  PlanPtr WithMarkColumn(const std::string& mark) const {
    PlanPtr rows = left_;
    Exprs matches;
    for (const Branch& branch : branches_) {
      const std::string own = PrivateName("matches");
      rows = Replan(JoinNode{JoinKind::kMark, ConditionsOf(branch, {}), own},
                    {rows, Filtered(right_, branch.of_right)});
      matches.push_back(Conjunction({ColumnRef(own), SurelyTrue(Conjunction(branch.of_left))}));
    }
    return Extended(rows, {{mark, Call("or", std::move(matches))}});
  }

  PlanPtr LeftRows(bool with_match) const {
    const std::string mark = PrivateName("matches");
    const ExprPtr test = with_match ? ColumnRef(mark) : Call("not", {ColumnRef(mark)});
    return Selected(Filtered(WithMarkColumn(mark), {test}), left_->schema->names());
  }

  static PlanPtr Padded(const PlanPtr& rows, const Schema& schema) {
    std::vector<NamedExpr> columns;
    for (const auto& [name, type] : schema.fields()) {
      columns.push_back(
          {name, rows->schema->Find(name) ? ColumnRef(name) : Constant(Value::Null(type))});
    }
    return Projected(rows, std::move(columns));
  }

  PlanPtr left_;
  PlanPtr right_;
  Exprs common_;
  Exprs disjuncts_;
  std::vector<Branch> branches_;
};

// Whether its keys and bounds leave the join many pairs to try for each row.
bool TriesManyPairs(const Plan& plan, Estimator& estimator) {
  constexpr double kManyRowsPerKey = 32;
  const Schema& left = *plan.inputs[0]->schema;
  const Schema& right = *plan.inputs[1]->schema;
  const auto [keys, residual] = SplitConditions(plan.as<JoinNode>()->conditions, left, right);
  return RowsPerKey(estimator.Of(plan.inputs[0]), keys, &JoinKey::left) >= kManyRowsPerKey &&
         RowsPerKey(estimator.Of(plan.inputs[1]), keys, &JoinKey::right) >= kManyRowsPerKey &&
         ChooseBounds(residual, left, right).size() < 2;
}

}  // namespace

PlanPtr SplitDisjunctiveJoins(const PlanPtr& root) {
  // Each disjunct adds a join, and a condition to all later joins.
  constexpr size_t kMaxDisjuncts = 16;
  Estimator estimator;
  return TransformUp(root, [&](const PlanPtr& plan, bool /*input_is_shared*/) {
    const auto* join = plan->as<JoinNode>();
    const auto is_choice = [](const ExprPtr& e) { return e->is_call("or") || e->is_call("in"); };
    if (join == nullptr || join->kind == JoinKind::kSingle || !OutputsLeft(join->kind) ||
        std::ranges::none_of(join->conditions, is_choice) ||
        std::ranges::any_of(join->conditions, IsVolatile)) {
      return plan;
    }
    const SchemaPtr both = SideBySide(*plan->inputs[0]->schema, *plan->inputs[1]->schema);
    if (HasUnknownType(both->fields()) || !TriesManyPairs(*plan, estimator)) return plan;
    for (const ExprPtr& condition : join->conditions) {
      Exprs disjuncts = DisjunctsOf(condition, *both);
      if (disjuncts.size() < 2 || disjuncts.size() > kMaxDisjuncts) continue;
      Exprs common = join->conditions;
      std::erase(common, condition);
      const DisjunctiveJoin split(plan->inputs[0], plan->inputs[1], std::move(common),
                                  std::move(disjuncts));
      if (split.IsLinear()) return split.Plan(*join, *plan->schema);
    }
    return plan;
  });
}

}  // namespace tammar::internal

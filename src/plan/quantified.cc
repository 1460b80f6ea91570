#include "plan/quantified.h"

#include <algorithm>

#include "expr/evaluator.h"
#include "expr/properties.h"
#include "plan/join_bounds.h"

namespace tammar::internal {
namespace {

ExprPtr IsNull(const ExprPtr& value) { return Call("is_null", {value}); }
ExprPtr AnyOf(Exprs tests) { return tests.size() == 1 ? tests[0] : Call("or", std::move(tests)); }

// True where `found` is, else null where `unsure` is true, else false.
ExprPtr ThreeValued(const ExprPtr& found, const ExprPtr& unsure) {
  return AnyOf({found, Conjunction({unsure, Literal(Value::Null(TypeId::kBool))})});
}

// The operands of each comparison in an AND of them. Empty unless each has an operand of either
// side, and is null just if one of those is.
std::vector<JoinKey> ComparedPairs(const ExprPtr& comparison, const Schema& outer,
                                   const Schema& inner) {
  std::vector<JoinKey> pairs;
  for (const ExprPtr& each : Conjuncts(comparison)) {
    if (AsComparison(*each) == nullptr || IsVolatile(each)) return {};
    JoinKey& pair = pairs.emplace_back(JoinKey{each->args[0], each->args[1]});
    if (!Covers(outer, pair.left)) std::swap(pair.left, pair.right);
    if (!Covers(outer, pair.left) || !Covers(inner, pair.right)) return {};
  }
  return pairs;
}

// Collects the aggregates of an uncorrelated subquery that a comparison with its rows needs. They
// are computed in one pass, and joined to the outer rows as a single row.
class SubqueryAggregates {
 public:
  ExprPtr Of(AggregateCall call) {
    node_.aggregates.push_back({PrivateName(call.function), std::move(call)});
    return ColumnRef(node_.aggregates.back().name);
  }
  ExprPtr HasNullComparison(const JoinKey& pair) {
    const ExprPtr rows = Of({"count"});
    const ExprPtr has_rows = Call(">", {rows, Literal(Value::Integer(TypeId::kInt32, 0))});
    return AnyOf({Call("<", {Of({"count", {pair.right}}), rows}),
                  Conjunction({has_rows, IsNull(pair.left)})});
  }
  PlanPtr JoinedTo(const PlanPtr& outer, const PlanPtr& inner) const {
    return MakePlan(JoinNode{}, {outer, MakePlan(node_, {inner})});
  }

 private:
  AggregateNode node_;
};

// Some value is greater if the greatest is, and some value differs if the least or the greatest
// does. Null for an equality, and for operands without an order in common.
ExprPtr CompareWithExtremes(const ExprPtr& comparison, const Schema& outer, const Schema& inner,
                            SubqueryAggregates& aggregates) {
  const ComparisonInfo& test = *AsComparison(*comparison);
  if (test.is_equality()) return nullptr;
  const ExprPtr ordered = test.is_bound() ? comparison : Call("<", comparison->args);
  const bool has_one_type = TypeOf(ordered->args[0], *SideBySide(outer, inner)) ==
                            TypeOf(ordered->args[1], *SideBySide(outer, inner));
  const auto bound =
      test.is_bound() || has_one_type ? AsBound(ordered, outer, inner) : std::nullopt;
  if (!bound) return nullptr;
  const auto compare_with = [&](const char* function, const char* extreme) {
    const ExprPtr holds = Call(function, {bound->left, aggregates.Of({extreme, {bound->right}})});
    return Call("coalesce", {holds, Literal(Value::Bool(false))});
  };
  if (!test.is_bound()) return AnyOf({compare_with("<>", "min"), compare_with("<>", "max")});
  return bound->is_lower ? compare_with(bound->is_strict ? "<" : "<=", "max")
                         : compare_with(bound->is_strict ? ">" : ">=", "min");
}

// Looks for an inner row that has one pattern of nulls. Among the first `split` pairs, those in the
// bit set `equal` are equal, and the others have a null. Each later pair is equal or has a null.
// The inner rows are grouped first, since few distinct ones remain.
JoinedSubquery JoinNullPattern(const PlanPtr& outer, const Decorrelated& inner, const Exprs& tests,
                               const std::vector<JoinKey>& pairs, size_t split, size_t equal) {
  NameSet kept = ColumnsOf(Conjunction(inner.conditions));
  AggregateNode groups;
  Exprs conditions;
  for (size_t i = 0; i < pairs.size(); ++i) {
    if (i < split && (equal >> i & 1) == 0) {
      groups.keys.push_back({PrivateName("is null"), IsNull(pairs[i].right)});
      conditions.push_back(AnyOf({IsNull(pairs[i].left), ColumnRef(groups.keys.back().name)}));
      continue;
    }
    CollectColumns(pairs[i].right, kept);
    conditions.push_back(i < split ? tests[i]
                                   : Call("coalesce", {tests[i], Literal(Value::Bool(true))}));
  }
  for (const std::string& name : kept) {
    if (inner.plan->schema->Find(name)) groups.keys.push_back({name, ColumnRef(name)});
  }
  JoinNode join{JoinKind::kMark, inner.conditions, PrivateName("unsure")};
  join.conditions.insert(join.conditions.end(), conditions.begin(), conditions.end());
  ExprPtr mark = ColumnRef(join.mark);
  return {MakePlan(std::move(join), {outer, MakePlan(std::move(groups), {inner.plan})}),
          std::move(mark)};
}

// Whether some inner row is not ruled out by any pair that it differs in. There is a join for each
// choice of the pairs that are equal, in which those are the keys.
JoinedSubquery JoinPossibleMatch(PlanPtr outer, const Decorrelated& inner, const Exprs& tests,
                                 const std::vector<JoinKey>& pairs) {
  // Further pairs are only tested, as each would double the joins.
  constexpr size_t kMaxSplitPairs = 3;
  const size_t split = std::min(pairs.size(), kMaxSplitPairs);
  // If all pairs are equal the result is true, which has been looked for already.
  const size_t choices = (size_t{1} << split) - (split == pairs.size() ? 1 : 0);
  Exprs marks;
  for (size_t equal = 0; equal < choices; ++equal) {
    JoinedSubquery joined = JoinNullPattern(outer, inner, tests, pairs, split, equal);
    outer = std::move(joined.plan);
    marks.push_back(std::move(joined.value));
  }
  return {std::move(outer), AnyOf(std::move(marks))};
}

}  // namespace

JoinedSubquery MarkJoin(const PlanPtr& outer, const Decorrelated& inner, const ExprPtr& test) {
  JoinNode join{JoinKind::kMark, inner.conditions, PrivateName("exists")};
  if (test) std::ranges::copy(Conjuncts(test), std::back_inserter(join.conditions));
  ExprPtr mark = ColumnRef(join.mark);
  return {MakePlan(std::move(join), {outer, inner.plan}), std::move(mark)};
}

JoinedSubquery CompareWithAny(const PlanPtr& outer, const Decorrelated& inner,
                              const ExprPtr& comparison, bool null_is_false) {
  const Schema& left = *outer->schema;
  const Schema& right = *inner.plan->schema;
  const std::vector<JoinKey> pairs = ComparedPairs(comparison, left, right);
  if (pairs.size() == 1 && inner.conditions.empty()) {
    SubqueryAggregates aggregates;
    JoinedSubquery found{outer, CompareWithExtremes(comparison, left, right, aggregates)};
    if (!found.value) {
      found = MarkJoin(outer, inner, comparison);
      if (null_is_false) return found;
    }
    const ExprPtr value = null_is_false
                              ? found.value
                              : ThreeValued(found.value, aggregates.HasNullComparison(pairs[0]));
    return {aggregates.JoinedTo(found.plan, inner.plan), value};
  }
  JoinedSubquery found = MarkJoin(outer, inner, comparison);
  if (null_is_false) return found;
  const JoinedSubquery unsure =
      pairs.empty() ? MarkJoin(found.plan, inner, IsNull(comparison))
                    : JoinPossibleMatch(found.plan, inner, Conjuncts(comparison), pairs);
  return {unsure.plan, ThreeValued(found.value, unsure.value)};
}

}  // namespace tammar::internal

// An exact quantile needs all values on one channel. This rule counts the values in each of some
// ranges first. The counts show which ranges hold the wanted ranks, and only those are sorted:
//
//   values -+-> count by range -> keep the ranges with a wanted rank -+
//           |                                                         v
//           +------------------------------------------------------> join -> rank -> select
#include <algorithm>

#include "expr/evaluator.h"
#include "ops/aggregate/quantiles.h"
#include "plan/ranges.h"
#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

ExprPtr Real(double value) { return Constant(Value::Double(value)); }
ExprPtr AsReal(ExprPtr value) { return CastTo(std::move(value), TypeId::kFloat64); }

bool IsDiscrete(const AggregateCall& call) {
  return FunctionOf(call).statistic == Statistic::kDiscreteQuantile;
}

// Other types have their own ways to round a value between two, which only the function knows.
bool CanSelectByRank(const AggregateCall& call, const Schema& input) {
  if (call.code || call.distinct || call.filter || !call.order.empty()) return false;
  const Statistic statistic = FunctionOf(call).statistic;
  if (statistic == Statistic::kMedian) return true;
  if (!IsDiscrete(call) && statistic != Statistic::kContinuousQuantile) return false;
  const Type type = TypeOf(call.args[0], input);
  const Fractions fractions(call);
  if (fractions.values().empty() || fractions.is_descending()) return false;
  return IsDiscrete(call) || type.is_integer() || type.is(TypeId::kFloat64);
}

// Where a quantile lies among `count` values, from 0. It follows ops/aggregate/quantiles.cc.
ExprPtr PlaceOf(const AggregateCall& call, double fraction, const ExprPtr& count) {
  if (!IsDiscrete(call)) return Times(Real(fraction), AsReal(Minus(count, BigintConstant(1))));
  const ExprPtr reached = Times(Times(Real(fraction), AsReal(count)), Real(kJustBelowOne));
  return Minus(Call("greatest", {Call("ceil", {reached}), Real(1)}), Real(1));
}

// Builds the plan for all quantiles of one expression.
class QuantileSelector {
 public:
  void Add(const NamedAggregate& aggregate, const Type& type) {
    const AggregateCall& call = aggregate.call;
    const Fractions fractions(call);
    Exprs quantiles;
    for (const double fraction : fractions.values()) {
      quantiles.push_back(SelectQuantile(call, fraction));
    }
    const bool is_list = type.is(TypeId::kNested);
    const ExprPtr found = is_list ? Call("list_value", quantiles) : quantiles[0];
    const ExprPtr result = Call("case", {Call("is_null", {final_count_}), Literal({}), found});
    results_.push_back({aggregate.name, CastTo(result, type)});
  }

  PlanPtr Build(const PlanPtr& input, const ExprPtr& argument, const Ranges& ranges) const {
    const ExprPtr range = ColumnRef(PrivateName("range"));
    const ExprPtr group = ColumnRef(PrivateName("range"));
    const ExprPtr size = ColumnRef(PrivateName("size"));
    const PlanPtr rows = Projected(Filtered(input, {Call("is_not_null", {argument})}),
                                   {{value_->name, argument}, {range->name, ranges.number}});

    PlanPtr groups =
        GroupByRange(rows, {{{group->name, range}}, {{size->name, {"count"}}}}, ranges);
    const WindowFrame whole{.end = {FrameBound::Kind::kUnbounded}};
    const std::vector<WindowFunction> sums = {{end_->name, {"sum", {size}}},
                                              {count_->name, {"sum", {size}}, whole}};
    groups = Replan(WindowNode{{{}, {{group}}, sums}}, {groups});
    groups = Extended(groups, {{begin_->name, Minus(end_, size)}});
    groups = Filtered(groups, {Call("or", holds_wanted_)});

    const ExprPtr within = ColumnRef(PrivateName("within"));
    PlanPtr ranked = Replan(JoinNode{.conditions = {Call("=", {range, group})}}, {rows, groups});
    ranked = Replan(WindowNode{{{range}, {{value_}}, {{within->name, {"row_number"}}}}}, {ranked});
    ranked =
        Extended(ranked, {{rank_->name, AsReal(Minus(Plus(begin_, within), BigintConstant(1)))}});
    return Projected(Replan(AggregateNode{{}, aggregates_}, {ranked}), results_);
  }

 private:
  ExprPtr SelectQuantile(const AggregateCall& call, double fraction) {
    const ExprPtr place = PlaceOf(call, fraction, count_);
    const ExprPtr below = Call("floor", {place});
    const ExprPtr above = Call("ceil", {place});
    holds_wanted_.push_back(
        Call("and", {Call("<=", {AsReal(begin_), above}), Call("<", {below, AsReal(end_)})}));
    const ExprPtr is_wanted = Call("and", {Call("<=", {below, rank_}), Call("<=", {rank_, above})});
    const auto aggregate_wanted = [&](const std::string& function) {
      aggregates_.push_back({PrivateName("pick"), {function, {value_}, false, is_wanted}});
      return ColumnRef(aggregates_.back().name);
    };
    if (FunctionOf(call).statistic == Statistic::kMedian) return aggregate_wanted("median");
    if (IsDiscrete(call)) return aggregate_wanted("min");
    const ExprPtr from = AsReal(aggregate_wanted("min"));
    const ExprPtr to = AsReal(aggregate_wanted("max"));
    const ExprPtr final_place = PlaceOf(call, fraction, final_count_);
    const ExprPtr share = Minus(final_place, Call("floor", {final_place}));
    const ExprPtr between = Plus(Times(from, Minus(Real(1), share)), Times(to, share));
    return Call("case", {Call("=", {from, to}), from, between});
  }

  ExprPtr value_ = ColumnRef(PrivateName("value"));
  ExprPtr rank_ = ColumnRef(PrivateName("rank"));
  // A range holds the ranks from `begin_` up to `end_`. `count_` is the number of all values, and
  // `final_count_` the same after the last aggregation.
  ExprPtr begin_ = ColumnRef(PrivateName("begin"));
  ExprPtr end_ = ColumnRef(PrivateName("end"));
  ExprPtr count_ = ColumnRef(PrivateName("count"));
  ExprPtr final_count_ = ColumnRef(PrivateName("count"));
  Exprs holds_wanted_;
  std::vector<NamedAggregate> aggregates_ = {{final_count_->name, {"max", {count_}}}};
  std::vector<NamedExpr> results_;
};

}  // namespace

PlanPtr QuantilesByRanges(const PlanPtr& root) {
  // Each argument adds two copies of the input, and each fraction a range to sort.
  constexpr size_t kMaxArguments = 8;
  constexpr size_t kMaxFractions = 16;
  Estimator estimator;
  return TransformUp(root, [&](const PlanPtr& plan, bool /*input_is_shared*/) {
    const auto* node = plan->as<AggregateNode>();
    if (node == nullptr || !node->keys.empty()) return plan;
    const PlanPtr& input = plan->inputs[0];
    if (HasUnknownType(input->schema->fields())) return plan;
    AggregateNode others;
    Exprs arguments;
    size_t fractions = 0;
    for (const NamedAggregate& aggregate : node->aggregates) {
      if (!CanSelectByRank(aggregate.call, *input->schema)) {
        others.aggregates.push_back(aggregate);
        continue;
      }
      fractions += Fractions(aggregate.call).values().size();
      if (!Contains(arguments, aggregate.call.args[0])) arguments.push_back(aggregate.call.args[0]);
    }
    if (arguments.empty() || arguments.size() > kMaxArguments) return plan;
    if (fractions > kMaxFractions * arguments.size()) return plan;

    PlanPtr joined = others.aggregates.empty() ? nullptr : Replan(std::move(others), {input});
    for (const ExprPtr& argument : arguments) {
      const std::optional<Ranges> ranges = RangesOf(input, argument, estimator);
      if (!ranges) return plan;
      QuantileSelector selector;
      for (const NamedAggregate& aggregate : node->aggregates) {
        if (!CanSelectByRank(aggregate.call, *input->schema) ||
            *aggregate.call.args[0] != *argument) {
          continue;
        }
        selector.Add(aggregate, plan->schema->TypeOf(aggregate.name));
      }
      const PlanPtr quantiles = selector.Build(input, argument, *ranges);
      joined = joined ? Replan(JoinNode{}, {joined, quantiles}) : quantiles;
    }
    return Selected(joined, plan->schema->names());
  });
}

}  // namespace tammar::internal

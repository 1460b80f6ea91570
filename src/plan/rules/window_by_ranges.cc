// A window without partitions needs all rows on one channel. This rule cuts the values of its first
// sort key into ranges, and makes each range a partition. A row's rank is then its rank within its
// range, plus the number of rows in the ranges before, which a small grouping counts:
//
//   rows -+-> group by range -> window across the ranges -+
//         |                                               v
//         +--------------------------------------------> join -> window within each range
//
// Rows that tie fall into one range. The bounds come from a sample, and any would give the same
// answer.
#include <algorithm>

#include "expr/evaluator.h"
#include "ops/aggregate/function.h"
#include "ops/window/functions.h"
#include "plan/ranges.h"
#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

// Computes ntile from a row's rank. The first `rows % tiles` tiles have one row more than the
// others.
ExprPtr Tile(const ExprPtr& rows_before, const ExprPtr& rows, const ExprPtr& tiles) {
  const ExprPtr small_size = Call("//", {rows, tiles});
  const ExprPtr large_size = Plus(small_size, BigintConstant(1));
  const ExprPtr large_tiles = Call("%", {rows, tiles});
  const ExprPtr is_in_large = Call("<", {rows_before, Times(large_tiles, large_size)});
  return Plus(BigintConstant(1),
              Call("case", {is_in_large, Call("//", {rows_before, large_size}),
                            Call("//", {Minus(rows_before, large_tiles), small_size})}));
}

class RangedWindow {
 public:
  /// `plan` is a window without partitions, and outlives this.
  explicit RangedWindow(const Plan& plan) : plan_(plan), window_(*plan.as<WindowNode>()) {
    rows_before_ = Call("coalesce", {Before({"count"}, TypeId::kInt64), BigintConstant(0)});
    rows_ = SumOverRanges({"count"}, {FrameBound::Kind::kUnbounded}, TypeId::kInt64);
    for (const WindowFunction& function : window_.functions) {
      const Type type = plan.schema->TypeOf(function.name);
      const ExprPtr result = ResultOf(function, type);
      if (result) results_.push_back({function.name, CastTo(result, type)});
    }
  }

  bool has_all_results() const { return results_.size() == window_.functions.size(); }

  PlanPtr Build(const Ranges& ranges) const {
    const SortKey& key = window_.order[0];
    const ExprPtr range = ColumnRef(PrivateName("range"));
    const ExprPtr group = ColumnRef(PrivateName("range"));
    const PlanPtr rows = Extended(plan_.inputs[0], {{range->name, ranges.number}});

    PlanPtr groups = GroupByRange(rows, {{{group->name, range}}, totals_}, ranges);
    groups =
        Replan(WindowNode{{{}, {{group, key.descending, key.nulls_first}}, across_}}, {groups});
    std::vector<NamedExpr> of_range = sums_;
    of_range.push_back({group->name, group});

    // The join comes first. After the window, it would make all rows wait on disk until the ranges
    // are counted.
    const PlanPtr joined =
        Replan(JoinNode{JoinKind::kLeft, {Call("is_not_distinct_from", {range, group})}},
               {rows, Projected(groups, std::move(of_range))});
    const PlanPtr ranked = Replan(WindowNode{{{range}, window_.order, within_}}, {joined});
    return Selected(Extended(ranked, results_), plan_.schema->names());
  }

 private:
  // Returns the expression that gives the function's result, or null if that needs more from the
  // other ranges than a sum.
  ExprPtr ResultOf(const WindowFunction& function, const Type& type) {
    const AggregateCall& call = function.call;
    if (call.code || call.distinct || !call.order.empty()) return nullptr;
    const RankMeasure measure = RankMeasureOf(call);
    if (measure == RankMeasure::kRowNumber || measure == RankMeasure::kRank) {
      return Overall(call.function);
    }
    if (measure == RankMeasure::kCumulativeShare) return Call("/", {Overall("count"), rows_});
    if (measure == RankMeasure::kPercentRank) {
      const ExprPtr others = Call("greatest", {Minus(rows_, BigintConstant(1)), BigintConstant(1)});
      return Call("/", {Minus(Overall("rank"), BigintConstant(1)), others});
    }
    if (measure == RankMeasure::kTile) {
      const Value& tiles = call.args[0]->value;
      const bool is_count = tiles.type().is_integer() && !tiles.is_null() && tiles.integer() > 0 &&
                            tiles.integer() <= INT32_MAX;
      if (!is_count) return nullptr;
      return Tile(Minus(Overall("row_number"), BigintConstant(1)), rows_,
                  BigintConstant(static_cast<int64_t>(tiles.integer())));
    }
    const bool is_running = function.frame.start.kind == FrameBound::Kind::kUnbounded &&
                            function.frame.end.kind == FrameBound::Kind::kCurrentRow;
    if (!is_running || !type.is_numeric() || IsWindowFunction(call.function)) return nullptr;
    // What a frame excludes lies among the row's peers, and so within its range.
    if (FunctionOf(call).rolls_up_by != kRollsUpBySum) return nullptr;
    const ExprPtr before = Before(call, type);
    const ExprPtr within = Within(function);
    return Call("coalesce", {Plus(before, within), before, within});
  }

  // The value over all ranges of a function that counts rows from the window's start.
  ExprPtr Overall(const std::string& function) {
    return Plus(rows_before_, Within({.call = {function}}));
  }

  ExprPtr Within(WindowFunction function) {
    function.name = PrivateName("within");
    within_.push_back(std::move(function));
    return ColumnRef(within_.back().name);
  }

  // The total of `call` over all earlier ranges, which is null in the first range.
  ExprPtr Before(AggregateCall call, const Type& type) {
    return SumOverRanges(std::move(call), {FrameBound::Kind::kPreceding, BigintConstant(1)}, type);
  }

  // Adds up what `call` gives for each range, from the first one to `end`.
  ExprPtr SumOverRanges(AggregateCall call, FrameBound end, const Type& type) {
    totals_.push_back({PrivateName("total"), std::move(call)});
    across_.push_back({.name = PrivateName("across"),
                       .call = {"sum", {ColumnRef(totals_.back().name)}},
                       .frame = {.unit = WindowFrame::Unit::kRows, .end = std::move(end)}});
    sums_.push_back({PrivateName("sum"), CastTo(ColumnRef(across_.back().name), type)});
    return ColumnRef(sums_.back().name);
  }

  const Plan& plan_;
  const WindowNode& window_;
  std::vector<NamedAggregate> totals_;
  std::vector<WindowFunction> across_;
  std::vector<NamedExpr> sums_;
  std::vector<WindowFunction> within_;
  std::vector<NamedExpr> results_;
  ExprPtr rows_before_;
  ExprPtr rows_;
};

}  // namespace

PlanPtr WindowByRanges(const PlanPtr& root) {
  Estimator estimator;
  return TransformUp(root, [&](const PlanPtr& plan, bool /*input_is_shared*/) {
    const auto* window = plan->as<WindowNode>();
    if (window == nullptr || !window->partition.empty() || window->order.empty()) return plan;
    if (window->top) return plan;
    const RangedWindow ranged(*plan);
    if (!ranged.has_all_results() || std::ranges::any_of(ExprsOf(*window), IsVolatile)) return plan;
    const std::optional<Ranges> ranges =
        RangesOf(plan->inputs[0], window->order[0].expr, estimator);
    return ranges ? ranged.Build(*ranges) : plan;
  });
}

}  // namespace tammar::internal

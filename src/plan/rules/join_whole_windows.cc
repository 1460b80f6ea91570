// An aggregate over a whole partition needs no sort. If partitions are large, it is computed by a
// grouping, which is joined back to the rows.
//
//   Window sum(x) partition by k        Join left on k IS NOT DISTINCT FROM g
//     rows                        =>      rows, shared
//                                         Aggregate sum(x) by k AS g
//                                           rows
#include <algorithm>

#include "expr/evaluator.h"
#include "ops/aggregate/function.h"
#include "ops/window/functions.h"
#include "plan/estimate.h"
#include "plan/order.h"
#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

bool SeesWholePartition(const WindowFrame& frame, const WindowNode& window) {
  using enum FrameBound::Kind;
  // Without an order, all rows are peers of the current one.
  const bool has_one_group = window.order.empty() && frame.unit != WindowFrame::Unit::kRows;
  return frame.exclusion == WindowFrame::Exclusion::kNone && frame.start.kind == kUnbounded &&
         (frame.end.kind == kUnbounded || (has_one_group && frame.end.kind == kCurrentRow));
}

bool GivesSameAsGrouping(const AggregateCall& call) {
  if (!call.code && IsWindowFunction(call.function)) return false;
  const AggregateFunction& function = FunctionOf(call);
  // A window computes the approximate functions exactly.
  return !function.depends_on_order && function.exact_form == nullptr;
}

bool IsPlainGrouping(const WindowNode& window) {
  return std::ranges::none_of(ExprsOf(window), IsVolatile) &&
         std::ranges::all_of(window.functions, [&](const WindowFunction& function) {
           return !function.ignore_nulls && SeesWholePartition(function.frame, window) &&
                  GivesSameAsGrouping(function.call);
         });
}

PlanPtr JoinedToGroups(const WindowNode& window, const PlanPtr& input) {
  AggregateNode groups;
  JoinNode join{.kind = window.partition.empty() ? JoinKind::kInner : JoinKind::kLeft};
  for (const ExprPtr& key : window.partition) {
    groups.keys.push_back({PrivateName("partition"), key});
    join.conditions.push_back(
        Call("is_not_distinct_from", {key, ColumnRef(groups.keys.back().name)}));
  }
  for (const WindowFunction& function : window.functions) {
    groups.aggregates.push_back({function.name, function.call});
  }
  return Replan(std::move(join), {input, Replan(std::move(groups), {input})});
}

}  // namespace

PlanPtr JoinWholeWindows(const PlanPtr& root) {
  // With larger partitions than this, the table of groups stays small beside the rows.
  constexpr double kMinPartitionRows = 1000;
  Estimator estimator;
  return TransformUp(root, [&](const PlanPtr& plan, bool /*input_is_shared*/) {
    const auto* window = plan->as<WindowNode>();
    if (window == nullptr || !IsPlainGrouping(*window)) return plan;
    const PlanPtr& input = plan->inputs[0];
    if (HasUnknownType(input->schema->fields()) || OrderOf(*input)) return plan;
    const Estimate& estimate = estimator.Of(input);
    double partitions = 1;
    for (const ExprPtr& key : window->partition) partitions *= estimate.Of(key).distinct;
    if (estimate.rows < std::max(kManyRows, partitions * kMinPartitionRows)) return plan;
    return Selected(JoinedToGroups(*window, input), plan->schema->names());
  });
}

}  // namespace tammar::internal

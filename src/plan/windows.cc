#include "plan/windows.h"

#include <algorithm>

#include "expr/evaluator.h"
#include "expr/ticks.h"
#include "ops/aggregate/aggregate.h"
#include "ops/aggregate/function.h"
#include "ops/window/functions.h"
#include "plan/order.h"

namespace tammar::internal {
namespace {

using FrameUnit = WindowFrame::Unit;
using BoundKind = FrameBound::Kind;

// Whether its result depends on the order among rows that the window's own order leaves tied.
bool DependsOnTies(const WindowFunction& function) {
  const AggregateCall& call = function.call;
  if (function.frame.unit == FrameUnit::kRows) return true;
  return call.function == "lag" || call.function == "lead" || call.function == "row_number";
}

// Returns `function` in a form that streams, if it reads no later row. REQUIRES: `input` has the
// window's order.
std::optional<RunningFunction> AsRunning(const WindowFunction& function,
                                         const std::vector<SortKey>& order, const Plan& input) {
  const auto& [unit, start, end, exclusion] = function.frame;
  RunningFunction running{
      .name = function.name, .call = function.call, .ignore_nulls = function.ignore_nulls};
  if (!CanRun(running, *input.schema)) return std::nullopt;
  if (function.call.function == "lag" || function.call.function == "row_number") return running;
  if (end.kind != BoundKind::kCurrentRow || exclusion != WindowFrame::Exclusion::kNone ||
      start.kind == BoundKind::kFollowing || unit == FrameUnit::kGroups) {
    return std::nullopt;
  }
  Type axis = TypeId::kInt64;
  if (unit == FrameUnit::kRange) {
    if (order.size() != 1 || order[0].descending || order[0].nulls_first) return std::nullopt;
    axis = input.schema->TypeOf(order[0].expr->name);
    if (axis.is(TypeId::kUnknown) || !HasExactOrdinals(axis)) return std::nullopt;
    running.is_by_time = true;
  }
  if (start.kind != BoundKind::kUnbounded) {
    running.reach = start.kind == BoundKind::kCurrentRow ? 0 : FixedTicks(start.offset, axis);
    if (running.reach.value_or(-1) < 0) return std::nullopt;
  }
  return CanRun(running, *input.schema) ? std::optional(running) : std::nullopt;
}

// Extends `plan` so that the window's partition keys are columns, and returns their distinct names.
Names MaterializePartitionKeys(PlanPtr& plan, WindowOptions& window) {
  std::vector<ExprPtr*> keys;
  for (ExprPtr& key : window.partition) keys.push_back(&key);
  std::vector<NamedExpr> added;
  Names names;
  for (const std::string& name : MaterializeKeys(keys, added)) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  plan = Extended(plan, added);
  return names;
}

// Whether one operator can compute `later` along with `earlier`, which is the node of `input`, so
// that the keys are looked up once.
bool CanShareOperator(const RunningOptions& earlier, const RunningOptions& later,
                      const Plan& input) {
  const auto reads_only_rows = [&](const RunningFunction& function) {
    return Covers(*input.inputs[0]->schema, AggregateRef(function.call));
  };
  return earlier.keys == later.keys && std::ranges::all_of(later.functions, reads_only_rows) &&
         (earlier.time.empty() || later.time.empty() || earlier.time == later.time);
}

// Moves the functions that read only earlier rows out of `window`, into a RunningNode.
PlanPtr WithRunningFunctions(PlanPtr input, WindowOptions& window) {
  if (!OrderOf(*input) || InOrder(input, window.order) != input) return input;
  RunningOptions options;
  std::erase_if(window.functions, [&](const WindowFunction& function) {
    const std::optional<RunningFunction> running = AsRunning(function, window.order, *input);
    if (running) options.functions.push_back(*running);
    if (running && running->is_by_time) options.time = window.order[0].expr->name;
    return running.has_value();
  });
  if (options.functions.empty()) return input;
  options.keys = MaterializePartitionKeys(input, window);
  const auto* earlier = input->as<RunningNode>();
  if (earlier != nullptr && CanShareOperator(*earlier, options, *input)) {
    options.functions.insert(options.functions.begin(), earlier->functions.begin(),
                             earlier->functions.end());
    if (options.time.empty()) options.time = earlier->time;
    input = input->inputs[0];
  }
  return MakePlan(RunningNode{std::move(options)}, {input});
}

// Functions that agree in these fields of ShiftOptions share an operator.
struct ShiftKind {
  int64_t rows;
  bool fills_nulls;

  friend auto operator<=>(const ShiftKind&, const ShiftKind&) = default;
};

// Returns the shift of its argument that computes `function`, if there is one.
std::optional<ShiftKind> AsShift(const WindowFunction& function) {
  const auto& [name, args, distinct, filter, order, code] = function.call;
  if (!order.empty() || filter) return std::nullopt;
  const auto count = [](const ExprPtr& rows) {
    return FixedTicks(rows, TypeId::kInt64).value_or(0);
  };
  if ((name == "lag" || name == "lead") && !function.ignore_nulls && args.size() <= 2) {
    const int64_t rows = args.size() == 1 ? 1 : count(args[1]);
    if (rows <= 0) return std::nullopt;
    return ShiftKind{name == "lag" ? rows : -rows, false};
  }
  const auto& [unit, start, end, exclusion] = function.frame;
  const bool is_from_here = unit == FrameUnit::kRows && start.kind == BoundKind::kCurrentRow &&
                            exclusion == WindowFrame::Exclusion::kNone;
  if (name != "first_value" || !function.ignore_nulls || !is_from_here) return std::nullopt;
  if (end.kind == BoundKind::kUnbounded) return ShiftKind{-INT64_MAX, true};
  if (end.kind != BoundKind::kFollowing || count(end.offset) <= 0) return std::nullopt;
  return ShiftKind{-count(end.offset), true};
}

// Moves functions out of `window` into ShiftNodes: lead and lag without a default, of any distance
// and type, and the next value that is not null.
PlanPtr WithShifts(PlanPtr input, WindowOptions& window) {
  if (!OrderOf(*input) || InOrder(input, window.order) != input) return input;
  std::map<ShiftKind, std::vector<NamedExpr>> by_kind;
  std::erase_if(window.functions, [&](const WindowFunction& function) {
    const std::optional<ShiftKind> kind = AsShift(function);
    if (kind) by_kind[*kind].push_back({function.name, WithFixedType(function.call.args[0])});
    return kind.has_value();
  });
  for (const auto& [kind, columns] : by_kind) {
    ShiftOptions shift{.rows = kind.rows, .fills_nulls = kind.fills_nulls};
    shift.keys = MaterializePartitionKeys(input, window);
    for (const NamedExpr& column : columns) shift.columns.push_back(column.name);
    input = MakePlan(ShiftNode{std::move(shift)}, {Extended(input, columns)});
  }
  return input;
}

PlanPtr WithStreamedFunctions(const PlanPtr& input, WindowOptions& window) {
  return WithShifts(WithRunningFunctions(input, window), window);
}

// Plans the functions that cannot stream. `number` counts the rows in the input's order and breaks
// ties. It is null if the input has no order.
PlanPtr WithSortedFunctions(PlanPtr plan, const WindowOptions& window, const ExprPtr& number) {
  WindowOptions with_peers{window.partition, window.order};
  WindowOptions without_ties = with_peers;
  if (number) without_ties.order.push_back({number});
  WindowOptions decaying{window.partition};
  for (WindowFunction function : window.functions) {
    const AggregateCall& call = function.call;
    if (IsDecayFunction(call.function)) {
      decaying.functions.push_back(std::move(function));
      continue;
    }
    const bool sees_order =
        !call.code && (!IsAggregateFunction(call.function) || FunctionOf(call).depends_on_order);
    const bool is_whole = window.order.empty() && function.frame.unit != FrameUnit::kRows;
    const bool is_rank = RankMeasureOf(call) != RankMeasure::kNone || call.function == "dense_rank";
    if (is_whole && sees_order && !is_rank) function.frame = {FrameUnit::kRows, {}, {}};
    WindowOptions& target = DependsOnTies(function) ? without_ties : with_peers;
    target.functions.push_back(std::move(function));
  }
  for (WindowOptions* options : {&with_peers, &without_ties}) {
    if (!options->functions.empty()) plan = MakePlan(WindowNode{std::move(*options)}, {plan});
  }
  if (decaying.functions.empty()) return plan;
  std::vector<SortKey> order = window.order;
  if (number) order.push_back({number});
  return WithRunningFunctions(InOrder(plan, std::move(order)), decaying);
}

// Whether WithSortedFunctions gives the same result in whatever order the numbered rows arrive.
bool IgnoresArrivalOrder(const WindowFunction& function) {
  const AggregateCall& call = function.call;
  if (call.code || IsDecayFunction(call.function)) return false;
  // The rows' numbers break the ties of these.
  if (DependsOnTies(function)) return true;
  if (RankMeasureOf(call) != RankMeasure::kNone || call.function == "dense_rank") return true;
  return IsAggregateFunction(call.function) && !FunctionOf(call).depends_on_order;
}

// If `plan` sorts the output of windows back into the order of their input, returns the column that
// numbers the rows in that order. Otherwise returns null.
ExprPtr RestoredRowNumber(const Plan& plan) {
  const auto* sort = plan.as<SortNode>();
  if (sort == nullptr || !sort->is_implied || sort->limit) return nullptr;
  const Plan* below = plan.inputs[0].get();
  while (below->as<WindowNode>() != nullptr) below = below->inputs[0].get();
  const auto* number = below->as<RowNumberNode>();
  if (number == nullptr || number->by_item) return nullptr;
  const ExprPtr& last_key = sort->keys.back().expr;
  return *last_key == *ColumnRef(number->name) ? last_key : nullptr;
}

}  // namespace

PlanPtr WindowPlan(PlanPtr input, WindowOptions window) {
  if (!window.order.empty()) input = WithStreamedFunctions(input, window);
  return window.functions.empty() ? input : MakePlan(WindowNode{std::move(window)}, {input});
}

PlanPtr OrderedWindowPlan(PlanPtr input, WindowOptions window) {
  for (const WindowFunction& function : window.functions) {
    if (!IsDecayFunction(function.call.function)) TypeOf(function, window.order, *input->schema);
  }
  input = WithStreamedFunctions(input, window);
  if (window.functions.empty()) return input;
  if (!OrderOf(*input)) return WithSortedFunctions(input, window, nullptr);
  // Consecutive windows share one numbering, and one sort back into order.
  const ExprPtr restored = RestoredRowNumber(*input);
  if (restored && std::ranges::all_of(window.functions, IgnoresArrivalOrder)) {
    return MakePlan(*input->as<SortNode>(),
                    {WithSortedFunctions(input->inputs[0], window, restored)});
  }
  const std::string number = PrivateName("row");
  const PlanPtr numbered = MakePlan(RowNumberNode{number}, {input});
  return BackInOrder(WithSortedFunctions(numbered, window, ColumnRef(number)), *input, number);
}

}  // namespace tammar::internal

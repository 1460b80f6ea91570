#include "ops/window/functions.h"

#include "expr/print.h"
#include "ops/aggregate/aggregate.h"
#include "ops/aggregate/function.h"
#include "ops/window/kernel.h"

namespace tammar::internal {
namespace {

std::string BoundText(const FrameBound& bound, std::string_view unbounded_side) {
  using enum FrameBound::Kind;
  if (bound.kind == kCurrentRow) return "CURRENT ROW";
  if (bound.kind == kUnbounded) return Cat("UNBOUNDED ", unbounded_side);
  return Cat(ToSql(bound.offset), bound.kind == kPreceding ? " PRECEDING" : " FOLLOWING");
}

std::string FrameText(const WindowFrame& frame) {
  constexpr std::array kUnits = {"ROWS", "RANGE", "GROUPS"};
  constexpr std::array kExclusions = {"", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP",
                                      " EXCLUDE TIES"};
  return Cat(kUnits.at(static_cast<size_t>(frame.unit)), " BETWEEN ",
             BoundText(frame.start, "PRECEDING"), " AND ", BoundText(frame.end, "FOLLOWING"),
             kExclusions.at(static_cast<size_t>(frame.exclusion)));
}

}  // namespace

const PositionalFunction* FindPositional(std::string_view name) {
  const std::span known = PositionalFunctions();
  const auto found = std::ranges::find(known, name, &PositionalFunction::name);
  return found == known.end() ? nullptr : &*found;
}

bool IsWindowFunction(std::string_view name) { return FindPositional(name) != nullptr; }

std::vector<std::string> WindowFunctionNames() {
  std::vector<std::string> names;
  for (const PositionalFunction& function : PositionalFunctions()) {
    names.emplace_back(function.name);
  }
  return names;
}

RankMeasure RankMeasureOf(const AggregateCall& call) {
  const PositionalFunction* function = FindPositional(call.function);
  // A call with an ORDER BY of its own counts within the frame, not the partition.
  return function != nullptr && call.order.empty() ? function->measure : RankMeasure::kNone;
}

bool TakesNullTreatment(const AggregateCall& call) {
  const bool is_aggregate = IsAggregateFunction(call.function);
  const PositionalFunction* function =
      FindPositional(is_aggregate ? FunctionOf(call).in_windows : call.function);
  return function != nullptr && function->can_ignore_nulls;
}

bool IgnoresWindowOrder(const AggregateCall& call) {
  const PositionalFunction* function = FindPositional(call.function);
  return function != nullptr && function->reads_order && !call.order.empty();
}

std::string ToSql(const WindowFunction& function) {
  const std::string frame = FrameText(function.frame);
  return Cat(ToSql(function.call), function.ignore_nulls ? " IGNORE NULLS" : "",
             frame == FrameText({}) ? "" : Cat(" OVER (", frame, ')'), " AS ",
             ToSql(ColumnRef(function.name)));
}

}  // namespace tammar::internal

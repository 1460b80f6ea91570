// Tells a window that only the first ranks of each partition pass the filter above it, so that it
// can drop the other rows before it sorts.
//
//   Filter n <= 3                                 Filter n <= 3
//     Window rank() AS n partition by k ...   =>    Window rank() AS n partition by k ... up to 3
//
// A row_number without partitions gets a top-k beneath it instead.
#include <algorithm>

#include "expr/evaluator.h"
#include "expr/properties.h"
#include "ops/window/functions.h"
#include "plan/order.h"
#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

// The greatest value of `column` that `condition` may pass, if that is at least 1.
std::optional<size_t> GreatestPassing(const ExprPtr& condition, const std::string& column) {
  std::optional<size_t> greatest;
  for (const ExprPtr& conjunct : Conjuncts(condition)) {
    const ComparisonInfo* test = AsComparison(*conjunct);
    if (test == nullptr) continue;
    const bool is_mirrored = conjunct->args[0]->is(Expr::Kind::kLiteral);
    const Expr& value = *conjunct->args[is_mirrored ? 1 : 0];
    const Expr& limit = *conjunct->args[is_mirrored ? 0 : 1];
    const bool is_limit = value.is(Expr::Kind::kColumn) && value.name == column &&
                          limit.is(Expr::Kind::kLiteral) && limit.value.type().is_integer() &&
                          !limit.value.is_null() &&
                          !(is_mirrored ? test->if_less : test->if_greater);
    if (!is_limit) continue;
    const Int128 max_rank = limit.value.integer() - (test->if_equal ? 0 : 1);
    const auto clamped = static_cast<size_t>(std::clamp<Int128>(max_rank, 1, INT64_MAX));
    greatest = std::min(greatest.value_or(SIZE_MAX), clamped);
  }
  return greatest;
}

}  // namespace

PlanPtr TopOfPartitions(const PlanPtr& root) {
  // The operator reserves room for this many rows in each partition, however few it has.
  constexpr size_t kMaxRowsOfPartition = 128;
  return TransformUp(root, [](const PlanPtr& plan, bool input_is_shared) {
    const auto* filter = plan->as<FilterNode>();
    const auto* window = filter != nullptr ? plan->inputs[0]->as<WindowNode>() : nullptr;
    if (window == nullptr || input_is_shared || window->top || window->functions.size() != 1) {
      return plan;
    }
    const WindowFunction& function = window->functions[0];
    const RankMeasure measure = RankMeasureOf(function.call);
    const bool is_numbering = measure == RankMeasure::kRowNumber;
    const std::optional<size_t> top = GreatestPassing(filter->condition, function.name);
    PlanPtr input = plan->inputs[0]->inputs[0];
    const bool has_order = std::ranges::any_of(
        window->order, [&](const SortKey& key) { return !Contains(window->partition, key.expr); });
    if (!top || (!is_numbering && (measure != RankMeasure::kRank || !has_order)) ||
        !function.call.order.empty() || std::ranges::any_of(ExprsOf(*window), IsVolatile) ||
        HasUnknownType(input->schema->fields()) || OrderOf(*input)) {
      return plan;
    }
    WindowNode limited = *window;
    if (is_numbering && window->partition.empty() && has_order) {
      input = Replan(SortNode{window->order, top}, {input});
    } else if (*top <= kMaxRowsOfPartition) {
      limited.top = top;
    } else {
      return plan;
    }
    return WithInputs(plan,
                      {MakePlanUnchecked(std::move(limited), {input}, plan->inputs[0]->schema)});
  });
}

}  // namespace tammar::internal

// Gives each consumer of a shared scan a copy of its own. Each copy can then take its consumer's
// filters and read only its columns, and no rows are buffered for a consumer that starts later.
//
//   Filter a = 1 --+                    Filter a = 1 -- Scan t
//                  +-- Scan t     =>
//   Filter b = 2 --+                    Filter b = 2 -- Scan t
//
// Filters and projections above the scan are copied with it, unless they are volatile.
#include <algorithm>

#include "expr/evaluator.h"
#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

PlanPtr Copy(const PlanPtr& plan) {
  Plan copy = *plan;
  for (PlanPtr& input : copy.inputs) input = Copy(input);
  return std::make_shared<const Plan>(std::move(copy));
}

// Functions of text and of nested values are the ones that take long.
bool IsCheap(const Plan& step) {
  const auto* scan = step.as<ScanNode>();
  if (scan != nullptr && !scan->table->IsColumnar()) return false;
  const SchemaPtr input =
      scan != nullptr ? scan->table->scannable_schema() : step.inputs[0]->schema;
  const auto has_fixed_width = [&](const std::string& column) {
    const Layout layout = input->TypeOf(column).layout();
    return layout != Layout::kString && layout != Layout::kArrow;
  };
  return std::ranges::all_of(ExprsOf(step.node), [&](const ExprPtr& expr) {
    return expr->is(Expr::Kind::kColumn) || std::ranges::all_of(ColumnsOf(expr), has_fixed_width);
  });
}

PlanPtr Reread(const PlanPtr& root, bool only_if_cheap) {
  if (SharedNodes(root).empty()) return root;
  PlanSet plain;
  std::unordered_map<const Plan*, PlanPtr> done;
  for (const PlanPtr& plan : InputsFirst(root)) {
    const bool is_step = plan->as<FilterNode>() != nullptr || plan->as<ProjectNode>() != nullptr;
    const bool is_plain =
        (plan->inputs.empty() || (is_step && plain.contains(plan->inputs[0].get()))) &&
        std::ranges::none_of(ExprsOf(plan->node), IsVolatile) && (!only_if_cheap || IsCheap(*plan));
    if (is_plain) plain.insert(plan.get());
    std::vector<PlanPtr> inputs = plan->inputs;
    for (PlanPtr& input : inputs) {
      if (!is_plain) input = plain.contains(input.get()) ? Copy(input) : done.at(input.get());
    }
    done[plan.get()] = WithInputs(plan, std::move(inputs));
  }
  return done.at(root.get());
}

}  // namespace

PlanPtr RereadScans(const PlanPtr& root) { return Reread(root, /*only_if_cheap=*/false); }
PlanPtr RereadCheapScans(const PlanPtr& root) { return Reread(root, /*only_if_cheap=*/true); }

}  // namespace tammar::internal

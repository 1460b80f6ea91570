// Once a top-k holds k rows, no row that sorts after the last of them can enter it. This rule
// connects that bound to the scan beneath, which then skips such rows; see graph/top_bound.h.
//
//   Top 10 by time            Top 10 by time
//     Filter ok         =>      Filter ok
//       Scan t                    Scan t within the top by time
#include <algorithm>

#include "core/comparable.h"
#include "expr/print.h"
#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

// `plan` with a scan beneath it that follows the bound of `key`, one of its columns; or null.
PlanPtr WithBoundedScan(const PlanPtr& plan, TopKey key, const PlanSet& shared) {
  if (shared.contains(plan.get())) return nullptr;
  const auto source_in = [&](const std::vector<NamedExpr>& columns) {
    return std::ranges::find(columns, key.column, &NamedExpr::name)->expr;
  };
  if (const auto* scan = plan->as<ScanNode>()) {
    if (!scan->table->IsColumnar() || scan->table->SortedBy()) return nullptr;
    ScanNode bounded = *scan;
    key.column = source_in(scan->columns)->name;
    bounded.top = std::move(key);
    return MakePlanUnchecked(std::move(bounded), {}, plan->schema);
  }
  if (const auto* project = plan->as<ProjectNode>()) {
    const ExprPtr source = source_in(project->columns);
    if (!source->is(Expr::Kind::kColumn)) return nullptr;
    key.column = source->name;
  } else if (const auto* join = plan->as<JoinNode>()) {
    // To drop a left row could leave a right one unmatched.
    if (EmitsBuildRowsLast(join->kind) || !plan->inputs[0]->schema->Find(key.column)) {
      return nullptr;
    }
    key.rows.reset();
  } else if (plan->as<FilterNode>() != nullptr) {
    key.rows.reset();
  } else {
    return nullptr;
  }
  std::vector<PlanPtr> inputs = plan->inputs;
  inputs[0] = WithBoundedScan(inputs[0], std::move(key), shared);
  return inputs[0] ? WithInputs(plan, std::move(inputs)) : nullptr;
}

class BoundPusher : public TopDownRule<std::monostate> {
 public:
  using TopDownRule::TopDownRule;

 private:
  PlanPtr Rewrite(const PlanPtr& plan, std::monostate none) override {
    std::vector<PlanPtr> inputs = VisitInputs(plan, none);
    const PlanPtr rewritten = Bounded(WithInputs(plan, std::move(inputs)));
    if (IsShared(plan)) shared_.insert(rewritten.get());
    return rewritten;
  }

  PlanPtr Bounded(const PlanPtr& plan) const {
    const auto* sort = plan->as<SortNode>();
    if (sort == nullptr || !sort->limit || sort->keys.empty()) return plan;
    const auto& [column, descending, nulls_first] = sort->keys[0];
    if (!column->is(Expr::Kind::kColumn) ||
        NeedsComparableForm(plan->schema->TypeOf(column->name))) {
      return plan;
    }
    const auto id = std::make_shared<const RuntimeFilterName>(RuntimeFilterName{ToSql(column)});
    const PlanPtr input = WithBoundedScan(
        plan->inputs[0], {id, column->name, descending, nulls_first, sort->limit}, shared_);
    return input ? MakePlanUnchecked(SortNode{sort->keys, sort->limit, id}, {input}, plan->schema)
                 : plan;
  }

  PlanSet shared_;  // The shared nodes, after they have been rewritten.
};

}  // namespace

PlanPtr PushTopBounds(const PlanPtr& root) { return BoundPusher(root).Visit(root, {}); }

}  // namespace tammar::internal

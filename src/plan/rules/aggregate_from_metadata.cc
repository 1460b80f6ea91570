// Answers counts, minima and maxima of a whole table from its metadata.
//
//   Aggregate count(*), max(x), sum(y)        Project 1000, 42, s
//     Scan t                              =>    Aggregate sum(y) AS s
//                                                 Scan t
//
// If the metadata answers all aggregates, the scan goes too.
#include <algorithm>

#include "ops/aggregate/function.h"
#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

std::optional<Value> AsCount(std::optional<size_t> count) {
  return count ? std::optional(Value::Integer(TypeId::kInt64, *count)) : std::nullopt;
}

// Returns the result of `call` if the table knows it exactly. REQUIRES: `scan` has no filters.
std::optional<Value> KnownResult(const AggregateCall& call, const ScanNode& scan) {
  if (call.filter || call.distinct || call.args.size() > 1) return std::nullopt;
  const Statistic statistic = FunctionOf(call).statistic;
  const bool is_count = statistic == Statistic::kCount;
  if (!is_count && statistic != Statistic::kLeast && statistic != Statistic::kGreatest) {
    return std::nullopt;
  }
  if (call.args.empty()) return AsCount(scan.table->CountRows());
  if (!call.args[0]->is(Expr::Kind::kColumn)) return std::nullopt;
  const ExprPtr& column =
      std::ranges::find(scan.columns, call.args[0]->name, &NamedExpr::name)->expr;
  const ColumnFacts facts =
      scan.table->FactsOf(scan.table->scannable_schema()->IndexOf(column->name));
  if (is_count) return AsCount(facts.values);
  return statistic == Statistic::kLeast ? facts.min : facts.max;
}

}  // namespace

PlanPtr AggregateFromMetadata(const PlanPtr& root) {
  return TransformUp(root, [](const PlanPtr& plan, bool /*input_is_shared*/) {
    const auto* node = plan->as<AggregateNode>();
    if (node == nullptr || !node->keys.empty()) return plan;
    const std::optional<ScanNode> scan = AsScan(plan->inputs[0], {});
    if (!scan || !scan->filters.empty() || scan->items) return plan;
    AggregateNode rest;
    std::vector<NamedExpr> columns;
    for (const NamedAggregate& aggregate : node->aggregates) {
      const std::optional<Value> known = KnownResult(aggregate.call, *scan);
      const bool is_known = known && known->type() == plan->schema->TypeOf(aggregate.name);
      columns.push_back({aggregate.name, is_known ? Constant(*known) : ColumnRef(aggregate.name)});
      if (!is_known) rest.aggregates.push_back(aggregate);
    }
    if (rest.aggregates.size() == columns.size()) return plan;
    PlanPtr row = rest.aggregates.empty() ? SingleRowPlan() : Replan(std::move(rest), plan->inputs);
    return Projected(std::move(row), std::move(columns));
  });
}

}  // namespace tammar::internal

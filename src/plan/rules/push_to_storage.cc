#include <algorithm>
#include <limits>

#include "expr/evaluator.h"
#include "io/remote_table.h"
#include "ops/aggregate/aggregate.h"
#include "ops/aggregate/function.h"
#include "plan/estimate.h"
#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

// Splits aggregates into ones that each part of a table computes, and those that merge these.
class PartialAggregates {
 public:
  explicit PartialAggregates(const Schema& input) : input_(input) {}

  const std::vector<NamedAggregate>& partials() const { return partials_; }

  // An expression over aggregates of the partials; null if the call does not split.
  ExprPtr Split(const AggregateCall& call) {
    if (call.distinct || !call.order.empty() || call.args.size() > 1) return nullptr;
    ExprPtr value = call.args.empty() ? nullptr : call.args[0];
    if (call.filter) value = OnlyIf(call.filter, value ? value : Literal(Value::Bool(true)));
    const Statistic statistic = FunctionOf(call).statistic;
    if (statistic == Statistic::kCount) return Count(value);
    if (!value) return nullptr;
    const Type type = TypeOf(value, input_);
    if (statistic == Statistic::kLeast || statistic == Statistic::kGreatest) {
      const std::string function = statistic == Statistic::kLeast ? "min" : "max";
      return type.is_float() ? FloatExtreme(function, value, type) : Merged(function, value);
    }
    if (!type.is_numeric()) return nullptr;
    if (statistic == Statistic::kSum) return Merged("sum", value);
    if (statistic != Statistic::kMean) return nullptr;
    return Call(type.is_float() ? "/" : "#average", {Merged("sum", value), Count(value)});
  }

 private:
  static ExprPtr OnlyIf(const ExprPtr& condition, const ExprPtr& value) {
    return Call("case", {condition, value, Literal(Value())});
  }

  ExprPtr Merged(const std::string& function, const ExprPtr& value) {
    AggregateCall call{function, value ? Exprs{value} : Exprs{}};
    const std::string merging(FunctionOf(call).rolls_up_by);
    auto known = std::ranges::find(partials_, call, &NamedAggregate::call);
    if (known == partials_.end()) {
      known = partials_.insert(known, {PrivateName(function), std::move(call)});
    }
    return AggregateRef({merging, {ColumnRef(known->name)}});
  }

  ExprPtr Count(const ExprPtr& value) {
    return Call("coalesce", {CastTo(Merged("count", value), TypeId::kInt64),
                             Constant(Value::Integer(TypeId::kInt64, 0))});
  }

  // NaN is the highest value here, and Acero skips it, so it is counted apart.
  ExprPtr FloatExtreme(const std::string& function, const ExprPtr& value, const Type& type) {
    const ExprPtr nan = Constant(Value::Double(std::numeric_limits<double>::quiet_NaN(), type));
    const ExprPtr number = Merged(function, OnlyIf(Call("<>", {value, nan}), value));
    const ExprPtr nans = Count(OnlyIf(Call("=", {value, nan}), value));
    const ExprPtr any_nan =
        OnlyIf(Call(">", {nans, Constant(Value::Integer(TypeId::kInt64, 0))}), nan);
    return Call("coalesce", function == "max" ? Exprs{any_nan, number} : Exprs{number, any_nan});
  }

  const Schema& input_;
  std::vector<NamedAggregate> partials_;
};

const RemoteTable* RemoteTableOf(const Plan& plan) {
  const auto* scan = plan.as<ScanNode>();
  const auto* table = scan ? dynamic_cast<const RemoteTable*>(scan->table.get()) : nullptr;
  return table != nullptr && !table->subplan().is_grouped ? table : nullptr;
}

// Works upwards: a scan takes its filters, then each node above a scan joins it if it can.
class StoragePusher {
 public:
  PlanPtr Push(const PlanPtr& plan, bool input_is_shared) {
    if (const RemoteTable* table = RemoteTableOf(*plan)) return PushScanFilters(plan, *table);
    if (plan->inputs.size() != 1 || input_is_shared) return plan;
    const RemoteTable* table = RemoteTableOf(*plan->inputs[0]);
    if (table == nullptr) return plan;
    const ScanNode& scan = *plan->inputs[0]->as<ScanNode>();
    if (!scan.filters.empty()) return plan;

    const Replacements inner = Definitions(table->subplan().columns);
    Replacements definitions;
    for (const NamedExpr& column : scan.columns) {
      definitions[column.name] = Substitute(column.expr, inner);
    }
    Subplan subplan{table->subplan().filters};
    const auto define = [&](const ExprPtr& expr) { return Substitute(expr, definitions); };
    if (const auto* project = plan->as<ProjectNode>()) {
      for (const auto& [name, expr] : project->columns)
        subplan.columns.push_back({name, define(expr)});
      return table->Accepts(subplan) ? ScanPlan(Narrowed(*table, subplan, plan)) : plan;
    }
    if (const auto* filter = plan->as<FilterNode>()) {
      for (const NamedExpr& column : scan.columns) {
        subplan.columns.push_back({column.name, definitions[column.name]});
      }
      subplan.filters.push_back(define(filter->condition));
      return table->Accepts(subplan) ? ScanPlan(Narrowed(*table, subplan, plan)) : plan;
    }
    return plan->as<AggregateNode>() ? PushAggregate(plan, *table, define) : plan;
  }

 private:
  // `result` is a plan with the same rows as the subplan's.
  TablePtr Narrowed(const RemoteTable& table, Subplan subplan, const PlanPtr& result) {
    const Estimate& estimate = estimator_.Of(result);
    SubplanGuess guess{estimate.rows};
    for (const Field& field : result->schema->fields()) {
      const ColumnEstimate column = estimate.Of(ColumnRef(field.name));
      guess.columns.push_back({column.min, column.max, column.distinct, column.null_share});
    }
    return table.With(std::move(subplan), result->schema, std::move(guess));
  }

  PlanPtr PushScanFilters(const PlanPtr& plan, const RemoteTable& table) {
    ScanNode scan = *plan->as<ScanNode>();
    ScanNode pushed{scan.table};
    Exprs kept;
    for (const ExprPtr& filter : Conjuncts(Conjunction(scan.filters))) {
      (table.Accepts({{filter}}) ? pushed.filters : kept).push_back(filter);
    }
    NameSet used = ColumnsOf(Conjunction(kept));
    for (const NamedExpr& column : scan.columns) used.insert(column.expr->name);
    pushed.columns = ColumnRefs({used.begin(), used.end()});
    const Subplan subplan{pushed.filters, pushed.columns};
    if (pushed.filters.empty() || !table.Accepts(subplan)) return plan;
    scan.table = Narrowed(table, subplan, Replan(std::move(pushed), {}));
    scan.filters = std::move(kept);
    return Replan(std::move(scan), {});
  }

  PlanPtr PushAggregate(const PlanPtr& plan, const RemoteTable& table,
                        const std::function<ExprPtr(const ExprPtr&)>& define) {
    const AggregateNode& node = *plan->as<AggregateNode>();
    PartialAggregates splitter(*plan->inputs[0]->schema);
    std::vector<NamedExpr> results;
    for (const auto& [name, call] : node.aggregates) {
      const ExprPtr merged = splitter.Split(call);
      if (!merged) return plan;
      results.push_back({name, CastTo(merged, plan->schema->TypeOf(name))});
    }
    Subplan subplan{.filters = table.subplan().filters, .is_grouped = true};
    std::vector<std::string> keys;
    for (const auto& [name, expr] : node.keys) {
      subplan.columns.push_back({name, define(expr)});
      keys.push_back(name);
    }
    for (const auto& [name, call] : splitter.partials()) {
      subplan.aggregates.push_back({name, call.Map(define)});
    }
    if (!table.Accepts(subplan)) return plan;
    const PlanPtr partial = Replan(AggregateNode{node.keys, splitter.partials()}, plan->inputs);
    return AggregatePlan(ScanPlan(Narrowed(table, subplan, partial)), ColumnRefs(keys), results);
  }

  Estimator estimator_;
};

}  // namespace

PlanPtr PushToStorage(const PlanPtr& root) {
  StoragePusher pusher;
  return TransformUp(root, [&](const PlanPtr& plan, bool input_is_shared) {
    return pusher.Push(plan, input_is_shared);
  });
}

}  // namespace tammar::internal

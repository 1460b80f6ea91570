#include "physical/aggregate.h"

#include "io/remote_table.h"
#include "ops/aggregate/aggregate.h"
#include "physical/ordered.h"
#include "physical/source_order.h"
#include "plan/order.h"

namespace tammar::internal {
namespace {

// Up to this many groups merge in a tree. More would overload its root, so they are partitioned.
constexpr double kFewGroups = 10000;

// Picks the keys by which to partition the states. If the rows are partitioned by some of the keys
// already, using just those keeps the states on their workers, provided that they have enough
// values to spread well.
std::vector<std::string> KeysToMergeBy(const PlanPtr& plan, const Distribution& distribution,
                                       Planning& planning) {
  std::vector<std::string> keys;
  for (const NamedExpr& key : plan->as<AggregateNode>()->keys) keys.push_back(key.name);
  const std::optional<std::vector<size_t>> positions = distribution.KeysAmong(keys);
  if (!positions) return keys;
  std::vector<std::string> placing;
  double values = 1;
  for (const size_t position : *positions) {
    placing.push_back(keys[position]);
    values *= planning.estimator().Of(plan).columns.at(keys[position]).distinct;
  }
  return values > kFewGroups ? placing : keys;
}

// For aggregates that depend on order. Each group's rows reach one channel in order, and are
// aggregated in one phase, since partial states would lose the order.
PhysicalPtr PlanInOrder(AggregateNode node, const PlanPtr& input, Planning& planning) {
  std::vector<NamedExpr> columns = ColumnRefs(input->schema->names());
  std::vector<ExprPtr*> keys;
  for (NamedExpr& key : node.keys) keys.push_back(&key.expr);
  const std::vector<std::string> names = MaterializeKeys(keys, columns);
  const PhysicalPtr rows =
      GroupedInOrder(Project(planning.Ordered(input), columns, *input->schema), names, planning);
  PhysicalPtr groups = Apply(AggregateSpec({node.keys, node.aggregates, kSingle}), {rows});
  groups->gives.order = RowProperties::Order::kNone;
  groups->gives.distribution = rows->gives.distribution.After(node.keys);
  return groups;
}

PhysicalPtr Phase(const AggregateNode& node, AggregateMode mode, const PhysicalPtr& input) {
  PhysicalPtr groups = Apply(AggregateSpec({node.keys, node.aggregates, mode}), {input});
  groups->gives.order = RowProperties::Order::kNone;
  return groups;
}

// Merges and finishes the partial `states` of `node`, which computes the rows of `plan`.
// `distribution` says how the states are spread by their keys.
PhysicalPtr MergeStates(const PlanPtr& plan, const AggregateNode& node, PhysicalPtr states,
                        const Distribution& distribution, Planning& planning) {
  const int fan_in = planning.settings().reduce_fan_in;
  if (!planning.is_for_workers() || fan_in == 0 || planning.EstimatedRows(plan) > kFewGroups) {
    states = GroupedBy(states, KeysToMergeBy(plan, distribution, planning), planning.parallelism());
    PhysicalPtr groups = Phase(node, kFinal, states);
    groups->gives.distribution = states->gives.distribution;
    return groups;
  }
  // The tree's first level has a channel for each worker, and each next one `fan_in` times fewer.
  int count = planning.parallelism().shards;
  while (count > 1) {
    if (count < states->gives.channels) {
      states = Phase(node, kPartialReduce, Exchange(states, {}, count));
    }
    count = count > fan_in ? (count - 1) / fan_in + 1 : 1;
  }
  return Phase(node, kFinal, OnOneChannel(states));
}

// Plans an aggregate whose partial states come from storage. Returns null if storage offers none.
PhysicalPtr PlanOverStoredStates(const PlanPtr& plan, Planning& planning) {
  const auto* rows = plan->inputs[0]->as<ScanNode>();
  const auto* table = rows ? dynamic_cast<const RemoteTable*>(rows->table.get()) : nullptr;
  const RemoteTablePtr states = table ? table->offered_states() : nullptr;
  if (!states) return nullptr;
  ScanNode scan{states, ColumnRefs(states->schema()->names())};
  for (const ScanRuntimeFilter& filter : rows->runtime_filters) {
    for (const auto& [name, key] : plan->as<AggregateNode>()->keys) {
      if (*key == *ColumnRef(filter.column)) scan.runtime_filters.push_back({name, filter.id});
    }
  }
  const AggregateNode stored{states->subplan()->columns, states->subplan()->aggregates};
  return MergeStates(plan, stored, PlanScan(scan, /*in_item_order=*/false, planning), {}, planning);
}

}  // namespace

PhysicalPtr PlanAggregate(const PlanPtr& plan, Planning& planning) {
  if (PhysicalPtr groups = PlanOverStoredStates(plan, planning)) return groups;
  const AggregateNode& node = *plan->as<AggregateNode>();
  if (DependsOnOrder(node) && planning.AsPlanned(plan->inputs[0])->gives.has_marks()) {
    return PlanInOrder(node, plan->inputs[0], planning);
  }
  const PhysicalPtr rows = planning.Unmarked(plan->inputs[0]);
  const Distribution distribution = rows->gives.distribution.After(node.keys);
  if (rows->gives.channels == 1 || distribution.kind == Distribution::Kind::kHash) {
    PhysicalPtr groups = Phase(node, kSingle, rows);
    groups->gives.distribution = distribution;
    return groups;
  }
  return MergeStates(plan, node, Phase(node, kPartial, rows), distribution, planning);
}

}  // namespace tammar::internal

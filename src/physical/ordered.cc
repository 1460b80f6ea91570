#include "physical/ordered.h"

#include "ops/ordered/value_merge.h"
#include "plan/order.h"

namespace tammar::internal {
namespace {

std::vector<std::string> NamesOfColumns(const Exprs& columns) {
  std::vector<std::string> names;
  for (const ExprPtr& column : columns) names.push_back(column->name);
  return names;
}

// One channel's rows are spread too, since these operators cost far more than their exchange.
PhysicalPtr SpreadByKeys(const PhysicalPtr& rows, Partitioner::Kind kind,
                         const std::vector<std::string>& keys, int channels) {
  PhysicalPtr spread = Exchange(rows, {kind, keys}, keys.empty() ? 1 : channels);
  AsExchange(spread).keeps_origin = false;
  if (kind == Partitioner::Kind::kHash) {
    spread->gives.distribution = Distribution::Hashed(Distribution::Kind::kHash, keys);
  }
  return spread;
}

Partitioner::Kind KindForKeys(const Plan& plan, const std::vector<std::string>& keys) {
  Exprs columns;
  for (const std::string& key : keys) columns.push_back(ColumnRef(key));
  return AgreeingKind(plan, columns, columns);
}

}  // namespace

PhysicalPtr PlanAsof(const PlanPtr& plan, Planning& planning) {
  AsofNode asof = *plan->as<AsofNode>();
  const Partitioner::Kind kind = AgreeingKind(*plan, asof.left.keys, asof.right.keys);
  asof.is_routed_untyped = kind == Partitioner::Kind::kModulo;
  const auto side = [&](size_t input, const Exprs& keys) {
    return SpreadByKeys(planning.Marked(plan->inputs[input]), kind, NamesOfColumns(keys),
                        planning.parallelism().channels());
  };
  const PhysicalPtr left = side(0, asof.left.keys);
  PhysicalPtr joined = Apply(AsofSpec(asof), {left, side(1, asof.right.keys)});
  joined->gives = left->gives;
  return joined;
}

PhysicalPtr PlanMerge(const PlanPtr& plan, Planning& planning) {
  std::vector<PhysicalPtr> inputs;
  for (const PlanPtr& input : plan->inputs) {
    inputs.push_back(HidingMarks(Exchange(planning.Marked(input), {}, 1)));
  }
  const auto streams = static_cast<int>(inputs.size());
  PhysicalPtr merged = Apply(MergeSpec(streams, plan->as<UnionNode>()->order), std::move(inputs));
  merged->gives.order = RowProperties::Order::kSorted;
  return merged;
}

PhysicalPtr PlanByKeyInOrder(const PlanPtr& plan, OperatorSpecPtr spec,
                             const std::vector<std::string>& keys,
                             const std::vector<std::string>& columns, Planning& planning) {
  const PlanPtr& input = plan->inputs[0];
  // A shift keeps each row's mark. The others make marks from positions.
  const bool needs_positions = plan->as<ShiftNode>() == nullptr;
  PhysicalPtr rows =
      Project(planning.Marked(input, needs_positions), ColumnRefs(columns), *input->schema);
  if (!IsGroupedBy(rows->gives, keys)) {
    rows = SpreadByKeys(rows, KindForKeys(*plan, keys), keys, planning.parallelism().channels());
  }
  PhysicalPtr applied = Apply(std::move(spec), {rows});
  applied->gives.distribution = rows->gives.distribution.After(ColumnRefs(keys));
  return applied;
}

PhysicalPtr PlanInOrderWithoutMarks(const PlanPtr& plan, OperatorSpecPtr spec,
                                    const std::vector<std::string>& keys, int channels,
                                    Planning& planning) {
  std::vector<PhysicalPtr> inputs;
  for (const PlanPtr& input : plan->inputs) {
    const std::vector<std::string> columns =
        inputs.empty() ? NamedInputs(plan->node, *input->schema) : input->schema->names();
    PhysicalPtr rows = OrderOf(*input) ? planning.Marked(input) : planning.Unmarked(input);
    rows = Project(rows, ColumnRefs(columns), *input->schema);
    inputs.push_back(HidingMarks(SpreadByKeys(rows, KindForKeys(*plan, keys), keys, channels)));
  }
  PhysicalPtr applied = Apply(std::move(spec), std::move(inputs));
  applied->gives.order = RowProperties::Order::kNone;
  // Operators fused behind an executor would keep it from taking checkpoints.
  applied->ends_actor = true;
  return applied;
}

}  // namespace tammar::internal

#include "physical/ordered.h"

#include <algorithm>

#include "ops/ordered/chunks.h"
#include "ops/ordered/value_merge.h"
#include "plan/order.h"

namespace tammar::internal {
namespace {

std::vector<std::string> NamesOfColumns(const Exprs& columns) {
  std::vector<std::string> names;
  for (const ExprPtr& column : columns) names.push_back(column->name);
  return names;
}

// Partitions rows by `keys`. It does so even if they are all on one channel, since the operators of
// this file cost far more than the exchange.
PhysicalPtr SpreadByKeys(const PhysicalPtr& rows, Partitioner::Kind kind,
                         const std::vector<std::string>& keys, int channels) {
  // Rows that are where the hash would send them go to the channel of their own number.
  const std::optional<std::vector<size_t>> positions = rows->gives.distribution.KeysAmong(keys);
  const bool are_in_place = kind == Partitioner::Kind::kHash && IsGroupedBy(rows->gives, keys) &&
                            positions && positions->size() == keys.size() &&
                            std::ranges::is_sorted(*positions) && rows->gives.has_marks() &&
                            rows->gives.channels == channels;
  PhysicalPtr spread = Exchange(rows, are_in_place ? Partitioner() : Partitioner{kind, keys},
                                keys.empty() ? 1 : channels);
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

PhysicalPtr PlanJoinInOrder(const PlanPtr& plan, OperatorSpecPtr spec, const Exprs& left_keys,
                            const Exprs& right_keys, Planning& planning) {
  const Partitioner::Kind kind = AgreeingKind(*plan, left_keys, right_keys);
  const int channels = planning.parallelism().channels();
  const PhysicalPtr left =
      SpreadByKeys(planning.Marked(plan->inputs[0]), kind, NamesOfColumns(left_keys), channels);
  const PlanPtr& other = plan->inputs[1];
  const PhysicalPtr right =
      plan->as<LookupJoinNode>() != nullptr ? planning.Unmarked(other) : planning.Marked(other);
  PhysicalPtr joined = Apply(
      std::move(spec), {left, SpreadByKeys(right, kind, NamesOfColumns(right_keys), channels)});
  joined->gives = left->gives;
  return joined;
}

PhysicalPtr PlanAsof(const PlanPtr& plan, Planning& planning) {
  AsofNode asof = *plan->as<AsofNode>();
  const Partitioner::Kind kind = AgreeingKind(*plan, asof.left.keys, asof.right.keys);
  asof.is_routed_untyped = kind == Partitioner::Kind::kModulo;
  return PlanJoinInOrder(plan, AsofSpec(asof), asof.left.keys, asof.right.keys, planning);
}

PhysicalPtr ApplyInChunks(const OperatorSpecPtr& spec, const PhysicalPtr& rows, size_t chunk_rows,
                          Planning& planning) {
  TAMMAR_CHECK(rows->gives.channels == 1);
  const PhysicalPtr chunks = Apply(MarkChunksSpec(chunk_rows), {rows});
  chunks->gives.order = RowProperties::Order::kMarked;
  return Apply(InChunksSpec(spec), {SpreadByKeys(chunks, Partitioner::Kind::kModulo, {kTimeColumn},
                                                 planning.parallelism().channels())});
}

PhysicalPtr GroupedInOrder(const PhysicalPtr& rows, const std::vector<std::string>& keys,
                           Planning& planning) {
  const auto kind = keys.empty() ? Partitioner::Kind::kPassThrough : Partitioner::Kind::kHash;
  return HidingMarks(SpreadByKeys(rows, kind, keys, planning.parallelism().channels()));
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
  // These keep each row's mark. The others make marks from positions.
  const bool needs_positions = !IsAnyOf<ShiftNode, RunningNode>(plan->node);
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

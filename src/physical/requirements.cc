#include "physical/requirements.h"

#include <algorithm>

#include "expr/evaluator.h"

namespace tammar::internal {

PhysicalPtr OnOneChannel(const PhysicalPtr& rows) {
  if (rows->gives.channels == 1) return rows;
  PhysicalPtr gathered = Exchange(rows, {}, 1);
  AsExchange(gathered).edge.concatenates =
      rows->gives.distribution.kind == Distribution::Kind::kRanges;
  return gathered;
}

bool IsGroupedBy(const RowProperties& rows, const std::vector<std::string>& keys) {
  return rows.distribution.kind == Distribution::Kind::kHash && rows.distribution.KeysAmong(keys);
}

PhysicalPtr GroupedBy(const PhysicalPtr& rows, const std::vector<std::string>& keys,
                      Parallelism parallelism, bool keeps_origin) {
  if (keys.empty() || rows->gives.channels == 1) return OnOneChannel(rows);
  if (IsGroupedBy(rows->gives, keys)) return rows;
  const Partitioner by_keys{Partitioner::Kind::kHash, keys};
  PhysicalPtr grouped = keeps_origin ? Exchange(rows, by_keys, parallelism.channels())
                                     : Shuffle(rows, by_keys, parallelism);
  grouped->gives.distribution = Distribution::Hashed(Distribution::Kind::kHash, keys);
  return grouped;
}

PhysicalPtr Exchange(const PhysicalPtr& rows, Partitioner partitioner, int channels) {
  RowProperties gives{.channels = channels};
  if (rows->gives.has_marks() || channels == 1) gives.order = rows->gives.order;
  const Edge edge{.partitioner = std::move(partitioner),
                  .order = gives.has_marks() ? Edge::Order::kMarked : Edge::Order::kNone};
  return std::make_shared<PhysicalPlan>(PhysicalPlan{ExchangeNode{edge}, {rows}, gives});
}

PhysicalPtr Shuffle(const PhysicalPtr& rows, Partitioner partitioner, Parallelism parallelism) {
  PhysicalPtr shuffled = Exchange(rows, std::move(partitioner), parallelism.channels());
  AsExchange(shuffled).edge.fills_outputs = !rows->gives.has_marks();
  return shuffled;
}

PhysicalPtr Broadcast(const PhysicalPtr& rows, Parallelism parallelism) {
  return Shuffle(rows, {.kind = Partitioner::Kind::kEachShard, .shards = parallelism.shards},
                 parallelism);
}

PhysicalPtr AdaptiveShuffle(const PhysicalPtr& rows, Partitioner likely, Parallelism parallelism,
                            std::shared_ptr<const ExchangePlanner> planner, int input) {
  PhysicalPtr shuffled = Shuffle(rows, std::move(likely), parallelism);
  AsExchange(shuffled).planner = std::move(planner);
  AsExchange(shuffled).edge.adaptive = AdaptiveInput{.input = input};
  return shuffled;
}

Partitioner::Kind AgreeingKind(const Plan& plan, const Exprs& left, const Exprs& right) {
  using enum Partitioner::Kind;
  const auto are_alike = [&](const ExprPtr& a, const ExprPtr& b) {
    const Type type = TypeOf(a, *plan.inputs.front()->schema);
    return !type.is(TypeId::kUnknown) && type == TypeOf(b, *plan.inputs.back()->schema);
  };
  if (left.empty()) return kPassThrough;
  // Only the slower kind copes with types that differ, as unknown ones may turn out to.
  return plan.inputs.size() == 1 || std::ranges::equal(left, right, are_alike) ? kHash : kModulo;
}

}  // namespace tammar::internal

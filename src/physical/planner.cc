#include "physical/planner.h"

#include <algorithm>

#include "ops/basic.h"
#include "ops/ordered/numbering.h"
#include "ops/window/functions.h"
#include "ops/window/partition_top.h"
#include "physical/aggregate.h"
#include "physical/graph_builder.h"
#include "physical/join.h"
#include "physical/ordered.h"
#include "physical/sort.h"
#include "physical/source_order.h"
#include "physical/tasks.h"
#include "physical/user_code.h"
#include "physical/write.h"

namespace tammar::internal {
namespace {

// Copies the plan so that it runs on one channel. Returns null unless it would be a single actor.
PhysicalPtr WithOneReader(const PhysicalPtr& rows) {
  if (rows->is_exchange() || rows->ends_actor) return nullptr;
  auto copy = std::make_shared<PhysicalPlan>(*rows);
  copy->gives.channels = 1;
  if (copy->inputs.empty()) return copy;
  copy->inputs = {WithOneReader(rows->inputs[0])};
  return copy->inputs[0] ? copy : nullptr;
}

// Plans one node, given the means to plan its inputs.
struct NodePlanner {
  const PlanPtr& plan;
  Planning& planning;

  const PlanPtr& input() const { return plan->inputs[0]; }
  int all_channels() const { return planning.parallelism().channels(); }
  std::vector<std::string> named_inputs() const {
    return NamedInputs(plan->node, *input()->schema);
  }

  PhysicalPtr operator()(const ScanNode& scan) const {
    return PlanScan(scan, /*in_item_order=*/false, planning);
  }

  PhysicalPtr operator()(const SourceOrderNode& order) const {
    const auto key = order.keys.empty() ? std::nullopt : std::optional(order.keys[0]);
    return PlanInSourceOrder(input(), key, planning);
  }

  PhysicalPtr operator()(const FilterNode& filter) const {
    return ApplyInPlace(FilterSpec(filter.condition), planning.AsPlanned(input()));
  }

  // A join makes only the columns that the projection reads.
  PhysicalPtr operator()(const ProjectNode& project) const {
    if (input()->as<JoinNode>() == nullptr || planning.IsShared(input())) {
      return Project(planning.AsPlanned(input()), project.columns, *input()->schema);
    }
    std::vector<std::string> used;
    NameSet seen;
    for (const NamedExpr& column : project.columns) {
      for (const std::string& name : ColumnsOf(column.expr)) {
        if (seen.contains(name)) continue;
        seen.insert(name);
        used.push_back(name);
      }
    }
    return Project(PlanJoin(input(), used, planning), project.columns,
                   *input()->schema->Select(used));
  }

  PhysicalPtr operator()(const JoinNode& /*join*/) const {
    return PlanJoin(plan, plan->schema->names(), planning);
  }
  PhysicalPtr operator()(const AggregateNode& /*node*/) const {
    return PlanAggregate(plan, planning);
  }
  PhysicalPtr operator()(const SortNode& /*sort*/) const { return PlanSort(plan, planning); }
  PhysicalPtr operator()(const AsofNode& /*asof*/) const { return PlanAsof(plan, planning); }

  PhysicalPtr operator()(const WindowJoinNode& join) const {
    return PlanJoinInOrder(plan, WindowJoinSpec(join), join.left.keys, join.right.keys, planning);
  }
  PhysicalPtr operator()(const LookupJoinNode& join) const {
    return PlanJoinInOrder(plan, LookupJoinSpec(join), join.left_keys, join.right_keys, planning);
  }
  PhysicalPtr operator()(const RunningNode& node) const {
    return PlanByKeyInOrder(plan, RunningSpec(node), node.keys, input()->schema->names(), planning);
  }

  PhysicalPtr operator()(const LimitNode& limit) const {
    // One reader gives a table's first rows without reading ahead.
    PhysicalPtr rows =
        IsWholeTable(*input()) ? WithOneReader(planning.InSequence(input())) : nullptr;
    if (!rows && IsPlainScan(input(), planning)) {
      rows = Sequenced(PlanInSourceOrder(input(), std::nullopt, planning));
    }
    if (!rows) rows = planning.InSequence(input());
    if (rows->gives.channels > 1 && limit.count < SIZE_MAX - limit.offset) {
      rows = Apply(LimitSpec(0, limit.offset + limit.count), {rows});
    }
    return Apply(LimitSpec(limit.offset, limit.count), {OnOneChannel(rows)});
  }

  PhysicalPtr operator()(const UnionNode& all) const {
    if (!all.order.empty()) return PlanMerge(plan, planning);
    std::vector<PhysicalPtr> inputs;
    for (const PlanPtr& each : plan->inputs) {
      inputs.push_back(Exchange(planning.Unmarked(each), {}, all_channels()));
      AsExchange(inputs.back()).keeps_origin = false;
    }
    const PhysicalPtr rows = Apply(ForwardSpec(static_cast<int>(inputs.size())), inputs);
    rows->gives.order = RowProperties::Order::kNone;
    return WithSettledTypes(rows, plan->schema->fields(), "a union of user code's output");
  }

  PhysicalPtr operator()(const WindowNode& window) const {
    const Schema& schema = *input()->schema;
    WindowOptions options = static_cast<const WindowOptions&>(window);
    std::vector<NamedExpr> columns = ColumnRefs(schema.names());
    std::vector<ExprPtr*> partition;
    for (ExprPtr& key : options.partition) partition.push_back(&key);
    const std::vector<std::string> keys = MaterializeKeys(partition, columns);
    PhysicalPtr rows = Project(planning.Unmarked(input()), columns, schema);
    if (window.top) rows = WithTopRowsOnly(rows, window, keys, options.order);
    rows = ApplyInPlace(WindowSpec(options), InWholePartitions(rows, keys));
    const bool has_further_columns = window.top || columns.size() > schema.size();
    return has_further_columns ? KeepColumns(rows, plan->schema->names()) : rows;
  }

  // Brings the rows of each partition of a window to one channel. They keep their origins, by which
  // a window breaks ties. Many rows are spread even if they are on one channel already, as they are
  // after a sort or a numbering, since the window costs far more than the exchange.
  PhysicalPtr InWholePartitions(const PhysicalPtr& rows,
                                const std::vector<std::string>& keys) const {
    constexpr size_t kMinBatchesToSpread = 8;
    const auto min_rows = static_cast<double>(kMinBatchesToSpread * planning.settings().batch_rows);
    const bool can_spread = rows->gives.channels == 1 && all_channels() > 1 && !keys.empty();
    if (!can_spread || planning.EstimatedRows(input()) < min_rows) {
      return GroupedBy(rows, keys, planning.parallelism(), /*keeps_origin=*/true);
    }
    PhysicalPtr spread = Exchange(rows, {Partitioner::Kind::kHash, keys}, all_channels());
    spread->gives.distribution = Distribution::Hashed(Distribution::Kind::kHash, keys);
    return spread;
  }

  // Drops, before the exchange, the rows that cannot be among the first `window.top` of their
  // partition. The others lose their origins while they are held, so the origin becomes a column,
  // which is added to `order` where it has to break ties.
  static PhysicalPtr WithTopRowsOnly(const PhysicalPtr& rows, const WindowNode& window,
                                     const std::vector<std::string>& keys,
                                     std::vector<SortKey>& order) {
    PartitionTopOptions options{keys, std::nullopt, window.top.value(), PrivateName("origin")};
    // DISTINCT ON orders by its own keys first, which tells no rows of a partition apart.
    const auto first = std::ranges::find_if(
        order, [&](const SortKey& key) { return !Contains(window.partition, key.expr); });
    if (first != order.end()) options.key = *first;
    if (RankMeasureOf(window.functions[0].call) == RankMeasure::kRowNumber) {
      order.push_back({ColumnRef(options.origin_column)});
    }
    return ApplyInPlace(PartitionTopSpec(std::move(options)), rows);
  }

  PhysicalPtr operator()(const UnnestNode& unnest) const {
    return ApplyInPlace(UnnestSpec(unnest), planning.Unmarked(input()));
  }

  PhysicalPtr operator()(const TimeWindowNode& window) const {
    const PhysicalPtr rows =
        PlanByKeyInOrder(plan, TimeWindowSpec(window), window.keys, named_inputs(), planning);
    return WithSettledTypes(rows, plan->schema->fields(), "a window");
  }

  PhysicalPtr operator()(const ShiftNode& shift) const {
    const PhysicalPtr rows =
        PlanByKeyInOrder(plan, ShiftSpec(shift), shift.keys, input()->schema->names(), planning);
    std::vector<std::string> unchanged = shift.keys;
    for (const std::string& moved : shift.columns) std::erase(unchanged, moved);
    rows->gives.distribution = rows->gives.distribution.After(ColumnRefs(unchanged));
    return WithSettledTypes(rows, plan->schema->fields(), "a shift");
  }

  PhysicalPtr operator()(const EventSequenceNode& sequence) const {
    const PhysicalPtr rows = PlanByKeyInOrder(plan, EventSequenceSpec(sequence), sequence.keys,
                                              named_inputs(), planning);
    return WithSettledTypes(rows, plan->schema->fields(), "pattern_recognize");
  }

  PhysicalPtr operator()(const MatchRecognizeNode& match) const {
    const PhysicalPtr rows =
        PlanByKeyInOrder(plan, MatchRecognizeSpec(match), match.keys, named_inputs(), planning);
    rows->gives = {.channels = rows->gives.channels};
    return WithSettledTypes(rows, plan->schema->fields(), "MATCH_RECOGNIZE");
  }

  PhysicalPtr operator()(const NearestNode& nearest) const {
    return ApplyInPlace(NearestSpec(nearest), planning.Unmarked(input()));
  }

  PhysicalPtr operator()(const GramianNode& gramian) const {
    const PhysicalPtr rows =
        Project(planning.Unmarked(input()), ColumnRefs(gramian.columns), *input()->schema);
    const PhysicalPtr states = Apply(PartialGramianSpec(gramian), {rows});
    return Apply(FinalGramianSpec(gramian), {OnOneChannel(states)});
  }

  PhysicalPtr operator()(const RowNumberNode& number) const {
    const OperatorSpecPtr spec = NumberRowsSpec(number.name, number.by_item);
    const PhysicalPtr rows = planning.Ordered(input());
    return Apply(spec, {number.by_item ? rows : OnOneChannel(rows)});
  }

  // This is reached only for a graph that is to be shown. In a real run, a recursion has become a
  // scan of stored rows before its consumers are planned.
  PhysicalPtr operator()(const RecursiveNode& node) const {
    return (*this)(ScanNode{node.recurring, ColumnRefs(plan->schema->names())});
  }

  PhysicalPtr operator()(const WriteNode& /*write*/) const { return PlanWrite(plan, planning); }
  PhysicalPtr operator()(const UserNode& /*user*/) const { return PlanUserCode(plan, planning); }
};

PhysicalPtr PlanNode(const PlanPtr& plan, Planning& planning) {
  return std::visit(NodePlanner{plan, planning}, plan->node);
}

}  // namespace

Graph PlanForProcess(const PlanPtr& plan, OperatorSpecPtr sink, const Settings& settings,
                     size_t memory_limit) {
  Planning planning(plan, settings, memory_limit, 1, /*is_for_workers=*/false, PlanNode);
  Graph graph = BuildGraph(Apply(std::move(sink), {planning.InSequence(plan)}), 1);
  MarkTasks(graph, settings);
  return graph;
}

OpenGraph PlanForWorkers(const PlanPtr& plan, const Settings& settings, size_t memory_limit,
                         int shards) {
  Planning planning(plan, settings, memory_limit, shards, /*is_for_workers=*/true, PlanNode);
  const PhysicalPtr rows = Sequenced(planning.AsPlanned(plan));
  OpenGraph open{BuildGraph(rows, shards)};
  MarkTasks(open.graph, settings);
  open.result.source = static_cast<ActorId>(open.graph.actors.size() - 1);
  open.result.concatenates = rows->gives.distribution.kind == Distribution::Kind::kRanges;
  return open;
}

}  // namespace tammar::internal

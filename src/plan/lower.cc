#include "plan/lower.h"

#include <algorithm>

#include "ops/aggregate/aggregate.h"
#include "ops/basic.h"
#include "ops/sort/sort.h"
#include "plan/rewrite.h"

namespace tammar::internal {
namespace {

// Where some rows are made: in an actor that operators can still join, or in one that is complete.
struct Pipe {
  Actor actor;
  std::optional<ActorId> id;
  // See Edge::untyped_code. Only a complete actor has it.
  std::string untyped_code;
  // The one channel's rows are in an order that the query asked for.
  bool is_sorted = false;
};

Partitioner HashOn(std::vector<std::string> keys) {
  if (keys.empty()) return {};
  return {.kind = Partitioner::Kind::kHash, .keys = std::move(keys)};
}

class Lowering {
 public:
  Lowering(const PlanPtr& root, const Settings& settings)
      : threads_(settings.threads), shared_(SharedNodes(root)) {}

  Graph Run(const Plan& root, OperatorSpecPtr sink) {
    Complete(Append(Lower(root), std::move(sink)));
    return std::move(graph_);
  }

 private:
  Pipe Lower(const Plan& plan) {
    const auto known = computed_.find(&plan);
    if (known != computed_.end()) return known->second;
    Pipe pipe = std::visit([&](const auto& node) { return LowerNode(node, plan); }, plan.node);
    if (shared_.contains(&plan)) pipe = computed_[&plan] = Complete(std::move(pipe));
    return pipe;
  }

  Pipe Complete(Pipe pipe) {
    if (!pipe.id) pipe.id = graph_.Add(pipe.actor);
    return pipe;
  }

  Edge EdgeFrom(const Pipe& pipe) {
    return {.source = *Complete(pipe).id, .untyped_code = pipe.untyped_code};
  }

  // A new actor that takes the rows of `pipe`.
  Pipe Exchange(const Pipe& pipe, Partitioner partitioner, int channels, OperatorSpecPtr first) {
    Edge edge = EdgeFrom(pipe);
    edge.partitioner = std::move(partitioner);
    return {.actor = {.inputs = {std::move(edge)},
                      .operators = {std::move(first)},
                      .channels = channels,
                      .keeps_origin = true},
            .is_sorted = pipe.is_sorted && channels == 1};
  }

  Pipe Append(Pipe pipe, OperatorSpecPtr next) {
    if (pipe.id) return Exchange(pipe, {}, pipe.actor.channels, std::move(next));
    pipe.actor.operators.push_back(std::move(next));
    return pipe;
  }

  // Runs `next` where it sees all rows that agree in `keys`: without keys, on one channel.
  Pipe Gather(Pipe pipe, std::vector<std::string> keys, OperatorSpecPtr next) {
    if (pipe.actor.channels == 1) return Append(std::move(pipe), std::move(next));
    const int channels = keys.empty() ? 1 : threads_;
    return Exchange(pipe, HashOn(std::move(keys)), channels, std::move(next));
  }

  Pipe Project(Pipe pipe, const std::vector<NamedExpr>& columns, const Schema& input) {
    if (AreIdentity(columns, input)) return pipe;
    return Append(std::move(pipe), ProjectSpec(columns));
  }

  Pipe LowerNode(const ScanNode& scan, const Plan& /*plan*/) {
    ScanRequest request{.filters = scan.filters, .key_filters = scan.key_filters};
    NameSet seen;
    for (const NamedExpr& column : scan.columns) {
      if (seen.insert(column.expr->name).second) request.columns.push_back(column.expr->name);
    }
    Pipe pipe;
    for (const ScanKeyFilter& filter : scan.key_filters) WaitFor(builders_.at(filter.id), pipe);
    const SourceSpecPtr source = pipe.actor.source = scan.table->Scan(std::move(request));
    pipe.actor.channels = static_cast<int>(std::clamp<size_t>(source->items(), 1, threads_));
    return Project(std::move(pipe), scan.columns, *source->schema());
  }

  Pipe LowerNode(const FilterNode& filter, const Plan& plan) {
    return Append(Lower(*plan.inputs[0]), FilterSpec(filter.condition));
  }

  Pipe LowerNode(const ProjectNode& project, const Plan& plan) {
    const Plan& input = *plan.inputs[0];
    const auto* join = input.as<JoinNode>();
    if (join == nullptr || shared_.contains(&input)) {
      return Project(Lower(input), project.columns, *input.schema);
    }
    std::vector<std::string> used;
    NameSet seen;
    for (const NamedExpr& column : project.columns) {
      for (const std::string& name : ColumnsOf(column.expr)) {
        if (seen.insert(name).second) used.push_back(name);
      }
    }
    return Project(LowerJoin(*join, input, used), project.columns, *input.schema->Select(used));
  }

  Pipe LowerNode(const JoinNode& join, const Plan& plan) {
    return LowerJoin(join, plan, plan.schema->names());
  }

  Pipe LowerJoin(const JoinNode& join, const Plan& plan, std::vector<std::string> columns) {
    const Plan& left = *plan.inputs[0];
    const Plan& right = *plan.inputs[1];
    auto [keys, residual] = SplitConditions(join.conditions, *left.schema, *right.schema);
    const HashJoinSpecs specs =
        HashJoin({.kind = join.kind,
                  .keys = std::move(keys),
                  .residual = residual.empty() ? nullptr : Conjunction(std::move(residual)),
                  .columns = std::move(columns),
                  .mark = join.mark,
                  .key_filters = join.key_filters});
    const ActorId builder = *Complete(Append(Lower(right), specs.build)).id;
    for (const auto& [key, id] : join.key_filters) builders_[id] = builder;
    Pipe pipe = Append(Lower(left), specs.probe);
    WaitFor(builder, pipe);
    return pipe;
  }

  static void WaitFor(ActorId other, Pipe& pipe) {
    if (std::ranges::count(pipe.actor.after, other) == 0) pipe.actor.after.push_back(other);
  }

  Pipe LowerNode(const AggregateNode& node, const Plan& plan) {
    const auto stage = [&](AggregateMode mode) {
      return AggregateSpec({node.keys, node.aggregates, mode});
    };
    Pipe pipe = Lower(*plan.inputs[0]);
    pipe.is_sorted = false;
    if (pipe.actor.channels == 1) return Append(std::move(pipe), stage(kSingle));
    std::vector<std::string> keys;
    for (const NamedExpr& key : node.keys) keys.push_back(key.name);
    return Gather(Append(std::move(pipe), stage(kPartial)), std::move(keys), stage(kFinal));
  }

  Pipe LowerNode(const SortNode& sort, const Plan& plan) {
    Pipe pipe = Lower(*plan.inputs[0]);
    if (sort.limit && pipe.actor.channels > 1) {
      const std::string origin = PrivateName("origin");
      std::vector<SortKey> keys = sort.keys;
      keys.push_back({ColumnRef(origin)});
      pipe = Append(std::move(pipe), SortSpec({sort.keys, sort.limit, origin}));
      pipe = Gather(std::move(pipe), {}, SortSpec({std::move(keys), sort.limit}));
      pipe = Append(std::move(pipe), KeepColumnsSpec(plan.schema->names()));
    } else {
      pipe = Gather(std::move(pipe), {}, SortSpec({sort.keys, sort.limit}));
    }
    pipe.is_sorted = true;
    return pipe;
  }

  Pipe LowerNode(const LimitNode& limit, const Plan& plan) {
    Pipe pipe = Lower(*plan.inputs[0]);
    // One reader gives the table's first rows, which is what people expect of a peek.
    if (!pipe.id && pipe.actor.source && IsWholeTable(*plan.inputs[0])) pipe.actor.channels = 1;
    if (pipe.actor.channels > 1 && limit.count < SIZE_MAX - limit.offset) {
      pipe = Append(std::move(pipe), LimitSpec(0, limit.offset + limit.count));
    }
    return Gather(std::move(pipe), {}, LimitSpec(limit.offset, limit.count));
  }

  Pipe LowerNode(const UnionNode& /*all*/, const Plan& plan) {
    Pipe pipe;
    for (const PlanPtr& input : plan.inputs) {
      Edge edge = EdgeFrom(Lower(*input));
      edge.stream = static_cast<int>(pipe.actor.inputs.size());
      pipe.actor.inputs.push_back(std::move(edge));
    }
    pipe.actor.operators = {ForwardSpec(static_cast<int>(plan.inputs.size()))};
    pipe.actor.channels = threads_;
    if (!HasUnknownType(plan.schema->fields())) return pipe;
    pipe.untyped_code = "a union of user code's output";
    return Complete(std::move(pipe));
  }

  Pipe LowerNode(const WindowNode& window, const Plan& plan) {
    const Schema& input = *plan.inputs[0]->schema;
    WindowOptions options = window;
    std::vector<NamedExpr> columns = ColumnRefs(input.names());
    std::vector<std::string> keys;
    for (ExprPtr& key : options.partition) {
      if (!key->is(Expr::Kind::kColumn)) {
        columns.push_back({PrivateName("partition"), key});
        key = ColumnRef(columns.back().name);
      }
      keys.push_back(key->name);
    }
    Pipe pipe = Gather(Project(Lower(*plan.inputs[0]), columns, input), std::move(keys),
                       WindowSpec(options));
    if (columns.size() == input.size()) return pipe;
    return Append(std::move(pipe), KeepColumnsSpec(plan.schema->names()));
  }

  Pipe LowerNode(const UnnestNode& unnest, const Plan& plan) {
    return Append(Lower(*plan.inputs[0]), UnnestSpec(unnest));
  }

  Pipe LowerNode(const UserNode& user, const Plan& plan) {
    const Plan& input = *plan.inputs[0];
    Pipe pipe = Lower(input);
    if (!user.appends) pipe = Project(std::move(pipe), ColumnRefs(user.required), *input.schema);
    if (user.foldable) {
      pipe = Append(std::move(pipe), user.spec);
    } else {
      const int channels = user.channels.value_or(pipe.is_sorted ? 1 : threads_);
      pipe = Exchange(pipe, user.partitioner, channels, user.spec);
    }
    if (!HasUnknownType(user.outputs)) return pipe;
    pipe.untyped_code = user.name;
    return Complete(std::move(pipe));
  }

  int threads_;
  PlanSet shared_;
  std::unordered_map<const Plan*, Pipe> computed_;
  std::map<KeyFilterId, ActorId> builders_;
  Graph graph_;
};

}  // namespace

Graph Lower(const PlanPtr& plan, OperatorSpecPtr sink, const Settings& settings) {
  return Lowering(plan, settings).Run(*plan, std::move(sink));
}

}  // namespace tammar::internal

#include "plan/plan.h"

#include <algorithm>
#include <atomic>

#include "expr/cast.h"
#include "expr/evaluator.h"
#include "expr/print.h"
#include "ops/aggregate/aggregate.h"
#include "plan/rewrite.h"

namespace tammar::internal {
namespace {

void AddFields(const std::vector<NamedExpr>& columns, const Schema& input,
               std::vector<Field>& fields) {
  fields.reserve(fields.size() + columns.size());
  for (const auto& [name, expr] : columns) fields.push_back({name, TypeOf(expr, input)});
}

void CheckCondition(const ExprPtr& condition, const Schema& input) {
  const Type type = TypeOf(condition, input);
  if (type.is(TypeId::kBool) || type.is(TypeId::kNull) || type.is(TypeId::kUnknown)) return;
  Fail(Fault::kQuery, "the condition ", ToSql(condition), " is ", type, ", not BOOLEAN");
}

// Checks a node against its inputs, and gives its schema.
struct SchemaOf {
  const std::vector<PlanPtr>& inputs;

  const Schema& input() const { return *inputs.at(0)->schema; }

  SchemaPtr operator()(const ScanNode& scan) const {
    std::vector<Field> fields;
    AddFields(scan.columns, *scan.table->scannable_schema(), fields);
    for (const ExprPtr& filter : scan.filters) {
      CheckCondition(filter, *scan.table->scannable_schema());
    }
    return MakeSchema(std::move(fields));
  }

  SchemaPtr operator()(const FilterNode& filter) const {
    CheckCondition(filter.condition, input());
    return inputs[0]->schema;
  }

  SchemaPtr operator()(const ProjectNode& project) const {
    std::vector<Field> fields;
    AddFields(project.columns, input(), fields);
    return MakeSchema(std::move(fields));
  }

  SchemaPtr operator()(const JoinNode& join) const {
    SchemaPtr both = SideBySide(input(), *inputs.at(1)->schema);
    for (const ExprPtr& condition : join.conditions) CheckCondition(condition, *both);
    if (OutputsLeft(join.kind) && OutputsRight(join.kind)) return both;
    std::vector<Field> fields = inputs[OutputsLeft(join.kind) ? 0 : 1]->schema->fields();
    if (join.kind == JoinKind::kMark) fields.push_back({join.mark, TypeId::kBool});
    return MakeSchema(std::move(fields));
  }

  SchemaPtr operator()(const AggregateNode& aggregate) const {
    std::vector<Field> fields;
    AddFields(aggregate.keys, input(), fields);
    for (const auto& [name, call] : aggregate.aggregates) {
      if (call.filter) CheckCondition(call.filter, input());
      fields.push_back({name, TypeOf(call, input())});
    }
    return MakeSchema(std::move(fields));
  }

  SchemaPtr operator()(const SortNode& sort) const {
    for (const SortKey& key : sort.keys) TypeOf(key.expr, input());
    return inputs[0]->schema;
  }

  SchemaPtr operator()(const LimitNode& /*limit*/) const { return inputs.at(0)->schema; }

  SchemaPtr operator()(const UnionNode& /*all*/) const {
    std::vector<Field> fields = input().fields();
    for (const PlanPtr& other : inputs) {
      if (!std::ranges::equal(other->schema->fields(), fields, {}, &Field::name, &Field::name)) {
        Fail(Fault::kQuery, "a union needs the same columns in the same order, but has [",
             JoinText(input().names()), "] and [", JoinText(other->schema->names()), ']');
      }
      for (size_t i = 0; i < fields.size(); ++i) {
        const Type& type = (*other->schema)[i].type;
        const std::optional<Type> common = CommonType(fields[i].type, type);
        if (!common) {
          Fail(Fault::kQuery, "a union cannot combine ", fields[i].type, " and ", type,
               " in column ", i + 1, "; cast one of them");
        }
        fields[i].type = *common;
      }
    }
    return MakeSchema(std::move(fields));
  }

  SchemaPtr operator()(const AsofNode& asof) const {
    const Schema& right = *inputs.at(1)->schema;
    AsofTypes(asof, input(), right);
    std::vector<Field> fields = input().fields();
    AddFields(AsofColumns(asof, input(), right), right, fields);
    return MakeSchema(std::move(fields));
  }

  SchemaPtr operator()(const WindowNode& window) const {
    for (const ExprPtr& key : window.partition) TypeOf(key, input());
    for (const SortKey& key : window.order) TypeOf(key.expr, input());
    std::vector<Field> fields = input().fields();
    for (const WindowFunction& function : window.functions) {
      fields.push_back({function.name, TypeOf(function, window.order, input())});
    }
    return MakeSchema(std::move(fields));
  }

  SchemaPtr operator()(const SourceOrderNode& /*order*/) const { return inputs.at(0)->schema; }

  SchemaPtr WithFunctions(const std::vector<RunningFunction>& functions, const Schema& read) const {
    std::vector<Field> fields = input().fields();
    for (const RunningFunction& function : functions) {
      fields.push_back({function.name, TypeOf(function, read)});
    }
    return MakeSchema(std::move(fields));
  }
  SchemaPtr operator()(const RunningNode& node) const {
    return WithFunctions(node.functions, input());
  }
  SchemaPtr operator()(const WindowJoinNode& join) const {
    return WithFunctions(join.functions, *inputs.at(1)->schema);
  }
  SchemaPtr operator()(const LookupJoinNode& join) const { return (*this)(JoinNode{join.kind}); }

  SchemaPtr operator()(const UnnestNode& unnest) const {
    std::vector<Field> fields = input().fields();
    for (const auto& [name, list] : unnest.lists) {
      fields.push_back({name, ElementTypeOf(list, input())});
    }
    return MakeSchema(std::move(fields));
  }

  SchemaPtr operator()(const TimeWindowNode& window) const {
    return MakeSchema(OutputsOf(window, input()));
  }
  SchemaPtr operator()(const ShiftNode& shift) const {
    return MakeSchema(ShiftedFields(shift, input()));
  }
  SchemaPtr operator()(const EventSequenceNode& sequence) const {
    return MakeSchema(SequenceFields(sequence, input()));
  }
  SchemaPtr operator()(const MatchRecognizeNode& match) const {
    return MakeSchema(MatchFields(match, input()));
  }
  SchemaPtr operator()(const NearestNode& nearest) const {
    const Schema added(
        {{nearest.probe_name, TypeId::kInt64}, {nearest.cosine_name, TypeId::kFloat64}});
    return SideBySide(input(), added);
  }
  SchemaPtr operator()(const GramianNode& gramian) const { return input().Select(gramian.columns); }
  SchemaPtr operator()(const RowNumberNode& number) const {
    return SideBySide(input(), Schema({Field{number.name, TypeId::kInt64}}));
  }
  SchemaPtr operator()(const WriteNode& write) const { return write.output; }
  SchemaPtr operator()(const RecursiveNode& node) const { return node.recurring->schema(); }

  SchemaPtr operator()(const UserNode& user) const {
    input().IndicesOf(user.required);
    std::vector<Field> fields = user.appends ? input().fields() : std::vector<Field>();
    std::erase_if(fields, [&](const Field& field) {
      return std::ranges::count(user.outputs, field.name, &Field::name) > 0;
    });
    fields.insert(fields.end(), user.outputs.begin(), user.outputs.end());
    return MakeSchema(std::move(fields));
  }
};

PlanPtr CastColumns(const PlanPtr& plan, const Schema& to) {
  if (*plan->schema == to) return plan;
  std::vector<NamedExpr> columns = ColumnRefs(to.names());
  for (size_t i = 0; i < to.size(); ++i) {
    const Type& type = to[i].type;
    if (type.is(TypeId::kUnknown) || type == (*plan->schema)[i].type) continue;
    columns[i].expr = CastTo(columns[i].expr, type);
  }
  return Projected(plan, std::move(columns));
}

// Unions of unions become one, so that streams united in a loop do not nest.
std::vector<PlanPtr> UnionInputs(const UnionNode& all, const std::vector<PlanPtr>& inputs) {
  const SchemaPtr common = SchemaOf{inputs}(UnionNode{});
  std::vector<PlanPtr> flat;
  for (const PlanPtr& input : inputs) {
    PlanPtr cast = CastColumns(input, *common);
    const auto* inner = cast->as<UnionNode>();
    // An inner union that is merged by more keys must stay, since it breaks the ties of this one.
    if (inner != nullptr && (all.order.empty() || inner->order.size() == all.order.size())) {
      flat.insert(flat.end(), cast->inputs.begin(), cast->inputs.end());
    } else {
      flat.push_back(std::move(cast));
    }
  }
  constexpr size_t kMaxInputs = 10000;
  if (flat.size() > kMaxInputs) {
    Fail(Fault::kQuery, "a union has more than ", kMaxInputs, " inputs");
  }
  return flat;
}

}  // namespace

PlanPtr Replan(Plan::Node node, std::vector<PlanPtr> inputs) {
  SchemaPtr schema = std::visit(SchemaOf{inputs}, node);
  return MakePlanUnchecked(std::move(node), std::move(inputs), std::move(schema));
}

PlanPtr MakePlan(Plan::Node node, std::vector<PlanPtr> inputs) {
  if (const auto* all = std::get_if<UnionNode>(&node)) inputs = UnionInputs(*all, inputs);
  if (auto* join = std::get_if<JoinNode>(&node)) {
    join->conditions = Conjuncts(Conjunction(join->conditions));
  }
  PlanPtr plan = Replan(std::move(node), std::move(inputs));
  if (plan->depth > Plan::kMaxDepth) {
    Fail(Fault::kQuery, "a query is nested more than ", Plan::kMaxDepth, " steps deep");
  }
  return plan;
}

PlanPtr ScanPlan(TablePtr table) {
  std::vector<NamedExpr> columns = ColumnRefs(table->schema()->names());
  return MakePlan(ScanNode{std::move(table), std::move(columns)}, {});
}

std::string PrivateName(std::string_view hint) {
  static std::atomic<uint64_t> next = 0;
  // A name that is private already gives its own hint, so names do not grow.
  if (hint.starts_with('#') && hint.find(':') != std::string_view::npos) {
    hint.remove_prefix(hint.find(':') + 1);
  }
  const uint64_t number = ++next;
  return Cat('#', number, ':', hint);
}

PlanPtr AggregatePlan(const PlanPtr& input, std::vector<NamedExpr> keys,
                      const std::vector<NamedExpr>& results) {
  AggregateNode node{std::move(keys), {}};
  std::vector<NamedExpr> columns;
  for (const NamedExpr& key : node.keys) columns.push_back({key.name, ColumnRef(key.name)});
  for (const auto& [name, expr] : results) {
    columns.push_back({name, ExtractAggregates(expr, node.aggregates)});
  }
  const PlanPtr groups = MakePlan(std::move(node), {input});
  for (const NamedExpr& column : columns) {
    for (const std::string& name : ColumnsOf(column.expr)) {
      if (groups->schema->Find(name)) continue;
      // An unknown name is the likelier cause, as when an aggregate is misspelt.
      std::vector<Field> fields = groups->schema->fields();
      for (const Field& field : input->schema->fields()) {
        if (!groups->schema->Find(field.name)) fields.push_back(field);
      }
      input->schema->IndexOf(name);
      TypeOf(column.expr, Schema(std::move(fields)));
      Fail(Fault::kQuery, "column '", name, "' must be a group key or be inside an aggregate");
    }
  }
  return MakePlan(ProjectNode{std::move(columns)}, {groups});
}

}  // namespace tammar::internal

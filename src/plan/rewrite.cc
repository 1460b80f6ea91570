#include "plan/rewrite.h"

#include <algorithm>

#include "expr/cast.h"
#include "expr/coercion.h"
#include "expr/evaluator.h"
#include "expr/properties.h"

namespace tammar::internal {
namespace {

struct ExprMapper {
  const std::function<ExprPtr(const ExprPtr&)>& change;

  void Map(ExprPtr& expr) const {
    if (expr) expr = change(expr);
  }
  void Map(NamedExpr& column) const { Map(column.expr); }
  void Map(SortKey& key) const { Map(key.expr); }
  void Map(NamedAggregate& aggregate) const { aggregate.call = aggregate.call.Map(change); }
  void Map(WindowFunction& function) const {
    function.call = function.call.Map(change);
    Map(function.frame.start.offset);
    Map(function.frame.end.offset);
  }
  void Map(RunningFunction& function) const { function.call = function.call.Map(change); }
  template <class... Lists>
  void MapAll(Lists&... lists) const {
    (std::ranges::for_each(lists, [&](auto& item) { Map(item); }), ...);
  }

  void operator()(ScanNode& scan) const { MapAll(scan.filters); }
  void operator()(FilterNode& filter) const { Map(filter.condition); }
  void operator()(ProjectNode& project) const { MapAll(project.columns); }
  void operator()(JoinNode& join) const { MapAll(join.conditions); }
  void operator()(AggregateNode& node) const { MapAll(node.keys, node.aggregates); }
  void operator()(SortNode& sort) const { MapAll(sort.keys); }
  void operator()(WindowNode& node) const { MapAll(node.partition, node.order, node.functions); }
  void operator()(UnnestNode& unnest) const { MapAll(unnest.lists); }
  void operator()(UnionNode& all) const { MapAll(all.order); }
  void operator()(AsofNode& asof) const {
    Map(asof.left.time);
    Map(asof.right.time);
    MapAll(asof.left.keys, asof.right.keys);
    if (asof.columns) MapAll(*asof.columns);
  }
  void operator()(TimeWindowNode& window) const { MapAll(window.aggregates); }
  void operator()(SourceOrderNode& order) const { MapAll(order.keys); }
  void operator()(RunningNode& node) const { MapAll(node.functions); }
  void operator()(WindowJoinNode& join) const {
    Map(join.left.time);
    Map(join.right.time);
    MapAll(join.left.keys, join.right.keys, join.functions);
  }
  void operator()(LookupJoinNode& join) const { MapAll(join.left_keys, join.right_keys); }
  // The other nodes read columns by name alone; see NamedInputs.
  void operator()(auto& /*other*/) const {}
};

struct NamedInputLister {
  using Names = std::vector<std::string>;

  const Schema& input;

  Names operator()(const TimeWindowNode& window) const {
    Names names = window.keys;
    names.push_back(window.time);
    for (const std::string& name : window.Arguments()) {
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
    return names;
  }
  Names operator()(const ShiftNode& shift) const { return shift.keys; }
  Names operator()(const RunningNode& node) const {
    Names names = node.keys;
    if (!node.time.empty()) names.push_back(node.time);
    return names;
  }
  Names operator()(const EventSequenceNode& sequence) const { return SequenceInputs(sequence); }
  Names operator()(const MatchRecognizeNode& match) const { return MatchInputs(match); }
  Names operator()(const NearestNode& nearest) const { return {nearest.column}; }
  Names operator()(const GramianNode& gramian) const { return gramian.columns; }
  Names operator()(const WriteNode& /*write*/) const { return input.names(); }
  Names operator()(const RecursiveNode& /*node*/) const { return input.names(); }
  Names operator()(const UserNode& user) const { return user.required; }
  Names operator()(const auto& /*other*/) const { return {}; }
};

void AddInputsFirst(const PlanPtr& plan, PlanSet& seen, std::vector<PlanPtr>& nodes) {
  const bool is_new = seen.insert(plan.get()).second;
  if (!is_new) return;
  for (const PlanPtr& input : plan->inputs) AddInputsFirst(input, seen, nodes);
  nodes.push_back(plan);
}

void AddShared(const Plan& plan, PlanSet& seen, PlanSet& shared) {
  for (const PlanPtr& input : plan.inputs) {
    const bool is_new = seen.insert(input.get()).second;
    if (is_new) {
      AddShared(*input, seen, shared);
    } else {
      shared.insert(input.get());
    }
  }
}

std::optional<JoinKey> AsKey(const ExprPtr& condition, const Schema& left, const Schema& right) {
  const bool nulls_match = condition->is_call("is_not_distinct_from");
  if ((!nulls_match && !IsEquality(*condition)) || IsVolatile(condition)) return std::nullopt;
  JoinKey key{condition->args[0], condition->args[1], nulls_match};
  if (!ReadsColumn(key.left) || !ReadsColumn(key.right)) return std::nullopt;
  if (!Covers(left, key.left)) std::swap(key.left, key.right);
  if (!Covers(left, key.left) || !Covers(right, key.right)) return std::nullopt;
  const Type left_type = TypeOf(key.left, left);
  const Type right_type = TypeOf(key.right, right);
  const std::optional<Type> type = EqualityType(left_type, right_type);
  if (!type) return std::nullopt;
  if (type->is(TypeId::kUnknown)) return key;
  if (left_type != *type) key.left = CastTo(key.left, *type);
  if (right_type != *type) key.right = CastTo(key.right, *type);
  return key;
}

}  // namespace

std::vector<std::string> NamedInputs(const Plan::Node& node, const Schema& input) {
  return std::visit(NamedInputLister{input}, node);
}

std::vector<PlanPtr> InputsFirst(const PlanPtr& root) {
  PlanSet seen;
  std::vector<PlanPtr> nodes;
  AddInputsFirst(root, seen, nodes);
  return nodes;
}

PlanSet SharedNodes(const PlanPtr& root) {
  PlanSet seen;
  PlanSet shared;
  AddShared(*root, seen, shared);
  return shared;
}

PlanPtr MakePlanUnchecked(Plan::Node node, std::vector<PlanPtr> inputs, SchemaPtr schema) {
  int depth = 1;
  for (const PlanPtr& input : inputs) depth = std::max(depth, input->depth + 1);
  return std::make_shared<const Plan>(
      Plan{std::move(node), std::move(inputs), std::move(schema), depth});
}

PlanPtr WithInputs(const PlanPtr& plan, std::vector<PlanPtr> inputs) {
  if (inputs == plan->inputs) return plan;
  const auto same_schema = [](const PlanPtr& a, const PlanPtr& b) {
    return a->schema == b->schema || *a->schema == *b->schema;
  };
  if (!std::ranges::equal(inputs, plan->inputs, same_schema)) {
    return Replan(plan->node, std::move(inputs));
  }
  return MakePlanUnchecked(plan->node, std::move(inputs), plan->schema);
}

PlanPtr TransformUp(const PlanPtr& root,
                    const std::function<PlanPtr(const PlanPtr&, bool)>& change) {
  const PlanSet shared = SharedNodes(root);
  // Sharing is tracked on the results, since `change` may replace a node by its shared input.
  PlanSet shared_results;
  std::unordered_map<const Plan*, PlanPtr> done;
  for (const PlanPtr& plan : InputsFirst(root)) {
    std::vector<PlanPtr> inputs;
    for (const PlanPtr& input : plan->inputs) inputs.push_back(done.at(input.get()));
    const bool input_is_shared = !inputs.empty() && shared_results.contains(inputs[0].get());
    PlanPtr result = change(WithInputs(plan, std::move(inputs)), input_is_shared);
    if (shared.contains(plan.get())) shared_results.insert(result.get());
    done[plan.get()] = std::move(result);
  }
  return done.at(root.get());
}

PlanPtr WithTables(const PlanPtr& root, const std::function<TablePtr(const TablePtr&)>& change) {
  return TransformUp(root, [&](const PlanPtr& plan, bool /*input_is_shared*/) {
    const auto* scan = plan->as<ScanNode>();
    if (scan == nullptr) return plan;
    TablePtr table = change(scan->table);
    if (table == scan->table) return plan;
    Plan changed = *plan;
    std::get<ScanNode>(changed.node).table = std::move(table);
    return std::make_shared<const Plan>(std::move(changed));
  });
}

Plan::Node MapExprs(Plan::Node node, const std::function<ExprPtr(const ExprPtr&)>& change) {
  std::visit(ExprMapper{change}, node);
  return node;
}

Exprs ExprsOf(const Plan::Node& node) {
  Exprs exprs;
  if (const auto* project = std::get_if<ProjectNode>(&node)) {
    // Projections are many and wide, so their names are not copied.
    exprs.reserve(project->columns.size());
    for (const NamedExpr& column : project->columns) exprs.push_back(column.expr);
  } else if (const auto* scan = std::get_if<ScanNode>(&node)) {
    exprs = scan->filters;
  } else {
    MapExprs(node, [&](const ExprPtr& expr) {
      exprs.push_back(expr);
      return expr;
    });
  }
  return exprs;
}

PlanPtr WithExprs(const PlanPtr& plan, const std::function<ExprPtr(const ExprPtr&)>& change) {
  const Exprs before = ExprsOf(plan->node);
  Exprs after;
  after.reserve(before.size());
  for (const ExprPtr& expr : before) after.push_back(change(expr));
  if (after == before) return plan;
  auto next = after.begin();
  return Replan(MapExprs(plan->node, [&](const ExprPtr&) { return *next++; }), plan->inputs);
}

PlanPtr Filtered(PlanPtr plan, Exprs conjuncts) {
  if (conjuncts.empty()) return plan;
  return Replan(FilterNode{Conjunction(std::move(conjuncts))}, {std::move(plan)});
}

PlanPtr Projected(PlanPtr plan, std::vector<NamedExpr> columns) {
  if (AreIdentity(columns, *plan->schema)) return plan;
  return Replan(ProjectNode{std::move(columns)}, {std::move(plan)});
}

PlanPtr Selected(PlanPtr plan, const std::vector<std::string>& names) {
  if (std::ranges::equal(names, plan->schema->fields(), {}, {}, &Field::name)) return plan;
  return Replan(ProjectNode{ColumnRefs(names)}, {std::move(plan)});
}

PlanPtr Extended(PlanPtr plan, const std::vector<NamedExpr>& added) {
  std::vector<NamedExpr> columns = ColumnRefs(plan->schema->names());
  columns.insert(columns.end(), added.begin(), added.end());
  return Projected(std::move(plan), std::move(columns));
}

std::vector<std::string> MaterializeKeys(const std::vector<ExprPtr*>& keys,
                                         std::vector<NamedExpr>& columns) {
  std::vector<std::string> names;
  for (ExprPtr* key : keys) {
    if (!(*key)->is(Expr::Kind::kColumn)) {
      columns.push_back({PrivateName("key"), *key});
      *key = ColumnRef(columns.back().name);
    }
    names.push_back((*key)->name);
  }
  return names;
}

SchemaPtr SideBySide(const Schema& left, const Schema& right) {
  std::vector<Field> fields;
  fields.reserve(left.size() + right.size());
  fields.insert(fields.end(), left.fields().begin(), left.fields().end());
  fields.insert(fields.end(), right.fields().begin(), right.fields().end());
  return MakeSchema(std::move(fields));
}

bool HasUnknownType(const std::vector<Field>& fields) {
  return std::ranges::any_of(fields, [](const Field& f) { return f.type.is(TypeId::kUnknown); });
}

bool EqualValuesMayDiffer(const Type& type) {
  return type.is_float() || type.is(TypeId::kInterval) || type.is(TypeId::kNested);
}

bool Covers(const Schema& schema, const ExprPtr& expr) {
  return !AnyNode(expr, [&](const Expr& node) {
    return node.is(Expr::Kind::kColumn) && !schema.Find(node.name);
  });
}

bool IsWholeTable(const Plan& plan) {
  if (const auto* scan = plan.as<ScanNode>()) return scan->filters.empty();
  return plan.as<ProjectNode>() != nullptr && IsWholeTable(*plan.inputs[0]);
}

ScanRequest RequestOf(const ScanNode& scan) {
  ScanRequest request{
      .filters = scan.filters, .runtime_filters = scan.runtime_filters, .top = scan.top};
  NameSet seen;
  for (const NamedExpr& column : scan.columns) {
    const bool is_new = seen.insert(column.expr->name).second;
    if (is_new) request.columns.push_back(column.expr->name);
  }
  return request;
}

std::optional<ScanNode> AsScan(const PlanPtr& plan, const PlanSet& shared) {
  if (shared.contains(plan.get())) return std::nullopt;
  if (const auto* scan = plan->as<ScanNode>()) {
    return std::ranges::any_of(scan->filters, IsVolatile) ? std::nullopt : std::optional(*scan);
  }
  const auto* project = plan->as<ProjectNode>();
  if (project == nullptr || !AreColumnRefs(project->columns)) return std::nullopt;
  std::optional<ScanNode> scan = AsScan(plan->inputs[0], shared);
  if (!scan) return std::nullopt;
  const Replacements sources = Definitions(scan->columns);
  scan->columns = project->columns;
  for (NamedExpr& column : scan->columns) column.expr = sources.at(column.expr->name);
  return scan;
}

bool AreColumnRefs(const std::vector<NamedExpr>& columns) {
  return std::ranges::all_of(
      columns, [](const NamedExpr& column) { return column.expr->is(Expr::Kind::kColumn); });
}

bool AreIdentity(const std::vector<NamedExpr>& columns, const Schema& input) {
  return AreColumnRefs(columns) &&
         std::ranges::equal(columns, input.fields(), [](const NamedExpr& a, const Field& b) {
           return a.name == b.name && a.expr->name == b.name;
         });
}

bool ReadsColumn(const ExprPtr& expr) {
  return AnyNode(expr, [](const Expr& node) { return node.is(Expr::Kind::kColumn); });
}

ExprPtr WithFixedType(const ExprPtr& expr) {
  return expr->is(Expr::Kind::kLiteral) ? Constant(expr->value) : expr;
}

Replacements Definitions(const std::vector<NamedExpr>& columns) {
  Replacements definitions;
  for (const auto& [name, expr] : columns) definitions[name] = WithFixedType(expr);
  return definitions;
}

ExprPtr Constant(const Value& value) {
  const Type& type = value.type();
  // An integer literal of any width also keeps another from adapting to it.
  const bool adapts = type.is(TypeId::kString) || type.is_integer();
  return adapts ? CastTo(Literal(value), type) : Literal(value);
}

size_t TreeSize(const ExprPtr& expr, size_t limit) {
  size_t size = 1;
  for (const ExprPtr& arg : expr->args) {
    if (size < limit) size += TreeSize(arg, limit - size);
  }
  return size;
}

bool Contains(const Exprs& exprs, const ExprPtr& expr) {
  return std::ranges::any_of(exprs, [&](const ExprPtr& other) { return *other == *expr; });
}

JoinConditions SplitConditions(const Exprs& conditions, const Schema& left, const Schema& right) {
  JoinConditions split;
  for (const ExprPtr& condition : conditions) {
    if (std::optional<JoinKey> key = AsKey(condition, left, right)) {
      split.keys.push_back(*std::move(key));
    } else {
      split.residual.push_back(condition);
    }
  }
  return split;
}

}  // namespace tammar::internal

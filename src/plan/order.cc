#include "plan/order.h"

#include <algorithm>

#include "expr/ticks.h"
#include "io/computed_table.h"
#include "io/remote_table.h"
#include "ops/aggregate/function.h"
#include "plan/rewrite.h"

namespace tammar::internal {
namespace {

// A sort key, with all the columns that hold it. The order thus stays known if a rule drops one.
struct KnownKey {
  std::vector<std::string> names;
  bool descending = false;
  bool nulls_first = false;

  bool Is(const SortKey& key) const {
    return key.expr->is(Expr::Kind::kColumn) && std::ranges::count(names, key.expr->name) > 0 &&
           key.descending == descending && key.nulls_first == nulls_first;
  }
  SortKey As(const std::string& name) const { return {ColumnRef(name), descending, nulls_first}; }
};
using KnownOrder = std::vector<KnownKey>;

KnownOrder LeadingColumns(const std::vector<SortKey>& keys) {
  KnownOrder order;
  for (const SortKey& key : keys) {
    if (!key.expr->is(Expr::Kind::kColumn)) break;
    order.push_back({{key.expr->name}, key.descending, key.nulls_first});
  }
  return order;
}

std::optional<KnownOrder> OrderAfter(const std::vector<NamedExpr>& columns,
                                     std::optional<KnownOrder> order) {
  for (size_t i = 0; order && i < order->size(); ++i) {
    const std::vector<std::string> before = std::exchange((*order)[i].names, {});
    std::vector<std::string>& names = (*order)[i].names;
    for (const auto& [name, expr] : columns) {
      if (!expr->is(Expr::Kind::kColumn) || std::ranges::count(before, expr->name) == 0) continue;
      names.insert(name == before[0] ? names.begin() : names.end(), name);
    }
    if (names.empty()) order->resize(i);
  }
  return order;
}

std::optional<KnownOrder> KnownOrderOf(const Plan& plan);

// The order after a node that keeps its input's rows in order, but overwrites the columns
// `changed`.
std::optional<KnownOrder> OrderWithout(const std::vector<std::string>& changed, const Plan& input) {
  std::vector<std::string> passed = input.schema->names();
  for (const std::string& name : changed) std::erase(passed, name);
  return OrderAfter(ColumnRefs(passed), KnownOrderOf(input));
}

std::optional<KnownOrder> KnownOrderOf(const Plan& plan) {
  if (const auto* scan = plan.as<ScanNode>()) {
    const std::optional<std::string> column = scan->table->SortedBy();
    return column ? OrderAfter(scan->columns, KnownOrder{{{*column}}}) : std::nullopt;
  }
  if (const auto* sort = plan.as<SortNode>()) return LeadingColumns(sort->keys);
  if (const auto* project = plan.as<ProjectNode>()) {
    return OrderAfter(project->columns, KnownOrderOf(*plan.inputs[0]));
  }
  if (const auto* all = plan.as<UnionNode>(); all != nullptr && !all->order.empty()) {
    return LeadingColumns(all->order);
  }
  if (const auto* user = plan.as<UserNode>(); user != nullptr && user->appends) {
    return OrderWithout(Schema(user->outputs).names(), *plan.inputs[0]);
  }
  if (const auto* user = plan.as<UserNode>(); user != nullptr && user->keeps_order) {
    return KnownOrder();
  }
  if (const auto* source = plan.as<SourceOrderNode>()) return LeadingColumns(source->keys);
  if (const auto* shift = plan.as<ShiftNode>()) {
    return OrderWithout(shift->columns, *plan.inputs[0]).value_or(KnownOrder());
  }
  if (const auto* window = plan.as<TimeWindowNode>()) return KnownOrder{{{window->time}}};
  if (plan.as<EventSequenceNode>() != nullptr) return KnownOrder{{{pattern::kLastEventColumn}}};
  const bool passes_order = IsAnyOf<FilterNode, LimitNode, AsofNode, RowNumberNode, RunningNode,
                                    WindowJoinNode, LookupJoinNode>(plan.node);
  return passes_order ? KnownOrderOf(*plan.inputs[0]) : std::nullopt;
}

// Describes a column that is computed as the column `base`, of the same type, plus a constant.
struct Offset {
  std::string base;
  int64_t ticks;
};

std::optional<Offset> OffsetOf(const std::string& column, const Plan& plan) {
  const auto* project = plan.as<ProjectNode>();
  if (project == nullptr) {
    const bool passes_on = IsAnyOf<FilterNode, AsofNode, RunningNode, WindowJoinNode>(plan.node) &&
                           plan.inputs[0]->schema->Find(column);
    return passes_on ? OffsetOf(column, *plan.inputs[0]) : std::nullopt;
  }
  const ExprPtr& value = project->columns[plan.schema->IndexOf(column)].expr;
  const Type& type = plan.schema->TypeOf(column);
  std::optional<Offset> offset;
  if (value->is(Expr::Kind::kColumn)) {
    offset = OffsetOf(value->name, *plan.inputs[0]);
  } else if ((value->is_call("+") || value->is_call("-")) && value->args.size() == 2 &&
             value->args[0]->is(Expr::Kind::kColumn)) {
    const std::optional<int64_t> ticks = FixedTicks(value->args[1], type);
    const bool can_negate = ticks && *ticks != INT64_MIN;
    if (can_negate) offset = {value->args[0]->name, value->is_call("+") ? *ticks : -*ticks};
  }
  const std::optional<std::string> base =
      offset ? NameAfter(project->columns, offset->base) : std::nullopt;
  if (!base || plan.schema->TypeOf(*base) != type) return std::nullopt;
  return Offset{*base, offset->ticks};
}

// An as-of join on `t + c` needs no sort if the left side is ordered by t: the operator adds c.
void TakeOffsetOutOfTime(AsofOptions& options, const Plan& left, const Type& compared) {
  const std::string& time = options.left.time->name;
  const std::optional<Offset> offset = OffsetOf(time, left);
  if (!offset || offset->base != OrderColumn(left) || left.schema->TypeOf(time) != compared) return;
  options.left.time = ColumnRef(offset->base);
  options.left_offset = offset->ticks;
}

}  // namespace

PlanPtr WithKeysAs(const std::vector<Type>& types, Exprs& keys, const PlanPtr& side) {
  std::vector<NamedExpr> columns = ColumnRefs(side->schema->names());
  for (size_t i = 0; i < keys.size(); ++i) {
    if (types[i].is(TypeId::kUnknown) || types[i] == side->schema->TypeOf(keys[i]->name)) continue;
    columns.push_back({PrivateName("key"), CastTo(keys[i], types[i])});
    keys[i] = ColumnRef(columns.back().name);
  }
  if (columns.size() == side->schema->size()) return side;
  return MakePlan(ProjectNode{std::move(columns)}, {side});
}

std::optional<std::string> NameAfter(const std::vector<NamedExpr>& columns,
                                     const std::string& column) {
  const KnownOrder after = OrderAfter(columns, KnownOrder{{{column}}}).value_or(KnownOrder());
  return after.empty() ? std::nullopt : std::optional(after[0].names[0]);
}

std::optional<std::vector<SortKey>> OrderOf(const Plan& plan) {
  const std::optional<KnownOrder> order = KnownOrderOf(plan);
  if (!order) return std::nullopt;
  std::vector<SortKey> keys;
  for (const KnownKey& key : *order) keys.push_back(key.As(key.names[0]));
  return keys;
}

std::optional<std::string> OrderColumn(const Plan& plan) {
  const KnownOrder order = KnownOrderOf(plan).value_or(KnownOrder());
  if (order.empty() || order[0].descending || order[0].nulls_first) return std::nullopt;
  return order[0].names[0];
}

bool HasInheritedPositions(const Plan& plan) {
  if (IsAnyOf<TimeWindowNode, EventSequenceNode>(plan.node)) return true;
  const auto* join = plan.as<LookupJoinNode>();
  if (join != nullptr && OutputsRight(join->kind)) return true;
  // User code numbers its output rows only within each chunk.
  if (const auto* user = plan.as<UserNode>(); user != nullptr && user->keeps_order) return true;
  // These number their rows anew.
  if (plan.inputs.empty() || IsAnyOf<SortNode, UnionNode, LimitNode>(plan.node)) return false;
  return HasInheritedPositions(*plan.inputs[0]);
}

PlanPtr InOrder(PlanPtr plan, std::vector<SortKey> keys) {
  const std::optional<KnownOrder> known = KnownOrderOf(*plan);
  if (known && std::ranges::mismatch(*known, keys, &KnownKey::Is).in2 == keys.end()) return plan;
  return MakePlan(SortNode{std::move(keys)}, {std::move(plan)});
}

bool HasSourceOrder(const ScanNode& scan) {
  const Table& table = *scan.table;
  const bool is_remote = dynamic_cast<const RemoteTable*>(&table) != nullptr;
  const bool is_computed = dynamic_cast<const ComputedTable*>(&table) != nullptr;
  return !table.SortedBy() &&
         (table.ListedFiles() != nullptr || table.CanBeSampled() || is_computed || is_remote);
}

PlanPtr InSourceOrder(const PlanPtr& plan) {
  if (const auto* scan = plan->as<ScanNode>()) {
    return HasSourceOrder(*scan) ? MakePlan(SourceOrderNode{}, {plan}) : plan;
  }
  const auto* user = plan->as<UserNode>();
  const bool keeps_rows =
      IsAnyOf<FilterNode, ProjectNode, LimitNode>(plan->node) || (user != nullptr && user->appends);
  return keeps_rows ? WithInputs(plan, {InSourceOrder(plan->inputs[0])}) : plan;
}

PlanPtr BackInOrder(const PlanPtr& plan, const Plan& original, const std::string& number) {
  // The number alone gives the order. The keys before it let later operators know that order.
  std::vector<SortKey> keys = OrderOf(original).value_or(std::vector<SortKey>());
  keys.push_back({ColumnRef(number)});
  return MakePlan(SortNode{.keys = std::move(keys), .is_implied = true}, {plan});
}

bool DependsOnOrder(const AggregateNode& node) {
  return std::ranges::any_of(node.aggregates, [](const NamedAggregate& aggregate) {
    return !aggregate.call.code && FunctionOf(aggregate.call).depends_on_order;
  });
}

bool SortAlike(const Type& a, const Type& b) {
  return a == b || (!a.is(TypeId::kEnum) && !b.is(TypeId::kEnum));
}

PlanPtr UnionInOrder(const PlanPtr& first, const PlanPtr& second) {
  const PlanPtr plain = MakePlan(UnionNode{}, {first, second});
  const KnownOrder a = KnownOrderOf(*first).value_or(KnownOrder());
  const KnownOrder b = KnownOrderOf(*second).value_or(KnownOrder());
  std::vector<SortKey> keys;
  for (size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    const auto name = std::ranges::find_if(
        a[i].names, [&](const std::string& candidate) { return b[i].Is(a[i].As(candidate)); });
    if (name == a[i].names.end()) break;
    const Type& type = first->schema->TypeOf(*name);
    const Type& other = second->schema->TypeOf(*name);
    if (!SortAlike(type, other)) break;
    keys.push_back(a[i].As(*name));
    // A cast may make a key's values equal, and the next key would then be out of order.
    if (type != other) break;
  }
  return keys.empty() ? plain : MakePlan(UnionNode{std::move(keys)}, {first, second});
}

PlanPtr AsofPlan(AsofOptions options, PlanPtr left, PlanPtr right) {
  options.columns = AsofColumns(options, *left->schema, *right->schema);
  const std::vector<Type> types = AsofTypes(options, *left->schema, *right->schema);
  std::vector<std::string> names = left->schema->names();
  for (const NamedExpr& column : *options.columns) names.push_back(column.name);
  TakeOffsetOutOfTime(options, *left, types.back());
  left = InOrder(WithKeysAs(types, options.left.keys, left), {{options.left.time}});
  right = InOrder(WithKeysAs(types, options.right.keys, right), {{options.right.time}});
  PlanPtr joined = MakePlan(AsofNode{std::move(options)}, {std::move(left), std::move(right)});
  if (joined->schema->size() == names.size()) return joined;
  return MakePlan(ProjectNode{ColumnRefs(names)}, {joined});
}

}  // namespace tammar::internal

#include "plan/order.h"

#include <algorithm>

#include "core/comparable.h"
#include "plan/rewrite.h"

namespace tammar::internal {
namespace {

using Keys = std::vector<SortKey>;

Keys KeysAfter(const std::vector<NamedExpr>& columns, const Keys& keys) {
  Keys kept;
  for (const SortKey& key : keys) {
    if (!key.expr->is(Expr::Kind::kColumn)) break;
    const std::optional<std::string> name = NameAfter(columns, key.expr->name);
    if (!name) break;
    kept.emplace_back(key).expr = ColumnRef(*name);
  }
  return kept;
}

bool AreSameKey(const SortKey& a, const SortKey& b) {
  return *a.expr == *b.expr && a.descending == b.descending && a.nulls_first == b.nulls_first;
}

std::optional<Keys> OrderOfUserNode(const UserNode& user, const Plan& input) {
  if (!user.unchanged.empty()) {
    return KeysAfter(ColumnRefs(user.unchanged), OrderOf(input).value_or(Keys()));
  }
  if (user.keeps_order) {
    return user.order_column.empty() ? Keys() : Keys{{ColumnRef(user.order_column)}};
  }
  const std::optional<Keys> keys = user.appends ? OrderOf(input) : std::nullopt;
  if (!keys) return std::nullopt;
  std::vector<std::string> passed = input.schema->names();
  for (const Field& replaced : user.outputs) std::erase(passed, replaced.name);
  return KeysAfter(ColumnRefs(passed), *keys);
}

}  // namespace

std::optional<std::string> NameAfter(const std::vector<NamedExpr>& columns,
                                     const std::string& column) {
  std::optional<std::string> found;
  for (const auto& [name, expr] : columns) {
    if (!expr->is(Expr::Kind::kColumn) || expr->name != column) continue;
    if (!found || name == column) found = name;
  }
  return found;
}

std::optional<Keys> OrderOf(const Plan& plan) {
  if (const auto* scan = plan.as<ScanNode>()) {
    const std::optional<std::string> column = scan->table->SortedBy();
    if (!column) return std::nullopt;
    return KeysAfter(scan->columns, {{ColumnRef(*column)}});
  }
  if (const auto* sort = plan.as<SortNode>()) {
    return KeysAfter(ColumnRefs(plan.schema->names()), sort->keys);
  }
  if (const auto* project = plan.as<ProjectNode>()) {
    const std::optional<Keys> keys = OrderOf(*plan.inputs[0]);
    return keys ? std::optional(KeysAfter(project->columns, *keys)) : std::nullopt;
  }
  if (const auto* all = plan.as<UnionNode>(); all != nullptr && !all->order.empty()) {
    return all->order;
  }
  if (const auto* user = plan.as<UserNode>()) return OrderOfUserNode(*user, *plan.inputs[0]);
  const bool passes_order = plan.as<FilterNode>() != nullptr || plan.as<LimitNode>() != nullptr ||
                            plan.as<AsofNode>() != nullptr;
  return passes_order ? OrderOf(*plan.inputs[0]) : std::nullopt;
}

std::optional<std::string> OrderColumn(const Plan& plan) {
  const Keys keys = OrderOf(plan).value_or(Keys());
  if (keys.empty() || keys[0].descending || keys[0].nulls_first) return std::nullopt;
  return keys[0].expr->name;
}

PlanPtr InOrder(PlanPtr plan, Keys keys) {
  const std::optional<Keys> known = OrderOf(*plan);
  if (known && std::ranges::mismatch(keys, *known, AreSameKey).in1 == keys.end()) return plan;
  return MakePlan(SortNode{std::move(keys)}, {std::move(plan)});
}

PlanPtr UnionInOrder(const PlanPtr& first, const PlanPtr& second) {
  const PlanPtr plain = MakePlan(UnionNode{}, {first, second});
  Keys keys = OrderOf(*first).value_or(Keys());
  const Keys others = OrderOf(*second).value_or(Keys());
  keys.erase(std::ranges::mismatch(keys, others, AreSameKey).in1, keys.end());
  const auto cannot_merge = [&](const SortKey& key) {
    return NeedsComparableForm(plain->schema->TypeOf(key.expr->name));
  };
  keys.erase(std::ranges::find_if(keys, cannot_merge), keys.end());
  // A cast may make a key's values equal, and the next key would then be out of order.
  const auto is_cast = [&](const SortKey& key) {
    return first->schema->TypeOf(key.expr->name) != second->schema->TypeOf(key.expr->name);
  };
  const auto cast = std::ranges::find_if(keys, is_cast);
  if (cast != keys.end()) keys.erase(cast + 1, keys.end());
  return keys.empty() ? plain : MakePlan(UnionNode{std::move(keys)}, {first, second});
}

PlanPtr AsofPlan(AsofOptions options, PlanPtr left, PlanPtr right) {
  options.columns = AsofColumns(options, *left->schema, *right->schema);
  left = InOrder(std::move(left), {{options.left.time}});
  right = InOrder(std::move(right), {{options.right.time}});
  return MakePlan(AsofNode{std::move(options)}, {std::move(left), std::move(right)});
}

}  // namespace tammar::internal

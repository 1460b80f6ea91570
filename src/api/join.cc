// DataStream::Join. The two sides of a plan's join must share no column name, so this renames the
// right side's columns before the join, and restores the user's names after it.
#include <algorithm>

#include "api/access.h"
#include "api/column_names.h"
#include "expr/evaluator.h"
#include "ops/join/right_columns.h"
#include "plan/order.h"
#include "plan/rewrite.h"

namespace tammar::internal {
namespace {

// Adds the right side's `key` to `columns` under an unused name, and returns a reference to it.
ExprPtr AddKey(const std::string& key, const Schema& left, std::vector<NamedExpr>& columns) {
  std::string name = key;
  for (int n = 2; left.Find(name) || std::ranges::count(columns, name, &NamedExpr::name) > 0; ++n) {
    name = Cat(key, '#', n);
  }
  columns.push_back({name, ColumnRef(key)});
  return ColumnRef(name);
}

// Replans the equi-join `plain` so that its rows keep the order of its left side. That is a lookup
// join if the keys have equal types. Otherwise the left rows are numbered, and sorted again
// afterwards.
PlanPtr InLeftOrder(const PlanPtr& plain) {
  const JoinNode& join = *plain->as<JoinNode>();
  const PlanPtr& left = plain->inputs[0];
  const PlanPtr& right = plain->inputs[1];
  LookupJoinOptions lookup{join.kind};
  std::vector<Type> types;
  for (const JoinKey& key : SplitConditions(join.conditions, *left->schema, *right->schema).keys) {
    types.push_back(TypeOf(key.left, *left->schema));
    if (types.back() != TypeOf(key.right, *right->schema)) types.back() = TypeId::kUnknown;
  }
  if (types.size() < join.conditions.size() || std::ranges::count(types, Type()) > 0) {
    const std::string number = PrivateName("row");
    return BackInOrder(MakePlan(join, {MakePlan(RowNumberNode{number}, {left}), right}), *left,
                       number);
  }
  for (const ExprPtr& condition : join.conditions) {
    lookup.left_keys.push_back(condition->args[0]);
    lookup.right_keys.push_back(condition->args[1]);
  }
  std::vector<PlanPtr> sides = {WithKeysAs(types, lookup.left_keys, left),
                                WithKeysAs(types, lookup.right_keys, right)};
  return MakePlan(LookupJoinNode{std::move(lookup)}, std::move(sides));
}

PlanPtr JoinPlan(const PlanPtr& left, const PlanPtr& right, const JoinOn& on) {
  const Names right_keys = RightKeys(on);
  const std::vector<size_t> left_keys = left->schema->IndicesOf(on.left);
  JoinNode join{ToJoinKind(on.how)};
  std::vector<NamedExpr> right_columns;
  if (OutputsRight(join.kind)) {
    right_columns =
        RightColumns(*left->schema, *right->schema, NameSet(right_keys.begin(), right_keys.end()),
                     on.suffix.value_or("_2"));
  }
  std::vector<NamedExpr> output = ColumnRefs(left->schema->names());
  for (const NamedExpr& column : right_columns) {
    output.push_back({column.name, ColumnRef(column.name)});
  }
  for (size_t i = 0; i < right_keys.size(); ++i) {
    const ExprPtr right_key = AddKey(right_keys[i], *left->schema, right_columns);
    join.conditions.push_back(Call("=", {ColumnRef(on.left[i]), right_key}));
    ExprPtr& key = output[left_keys[i]].expr;
    if (KeepsUnmatchedRight(join.kind)) key = Call("coalesce", {key, right_key});
  }
  const PlanPtr renamed = MakePlan(ProjectNode{std::move(right_columns)}, {right});
  const bool keeps_order = OrderOf(*left) && !KeepsUnmatchedRight(join.kind);
  const PlanPtr joined = MakePlan(std::move(join), {left, renamed});
  return MakePlan(ProjectNode{std::move(output)}, {keeps_order ? InLeftOrder(joined) : joined});
}

}  // namespace

Names RightKeys(const JoinOn& on) {
  const Names& right = on.right.empty() ? on.left : on.right;
  if (right.size() != on.left.size()) {
    Fail(Fault::kQuery, "a join needs as many left keys as right ones, but has ", on.left.size(),
         " and ", right.size());
  }
  if (on.how == JoinType::kCross && !right.empty()) Fail(Fault::kQuery, "a cross join has no keys");
  if (on.how != JoinType::kCross && right.empty()) {
    Fail(Fault::kQuery, "a join needs keys, unless it is a cross join");
  }
  return right;
}

JoinKind ToJoinKind(JoinType type) {
  switch (type) {
    case JoinType::kLeft:
      return JoinKind::kLeft;
    case JoinType::kRight:
      return JoinKind::kRight;
    case JoinType::kFull:
      return JoinKind::kFull;
    case JoinType::kSemi:
      return JoinKind::kSemi;
    case JoinType::kAnti:
      return JoinKind::kAnti;
    default:
      return JoinKind::kInner;
  }
}

}  // namespace tammar::internal

namespace tammar {

DataStream DataStream::Join(const DataStream& right, const JoinOn& on) const {
  return With(internal::JoinPlan(impl_, right.impl_, internal::ResolveKeys(on, *this, right)));
}

}  // namespace tammar

// A grouping key that is a function of other keys splits no group, so it is computed afterwards.
//
//   Aggregate count(*) AS n by ip, ip - 1   =>   Project ip, ip - 1, n
//                                                  Aggregate count(*) AS n by ip
#include <algorithm>

#include "expr/evaluator.h"
#include "plan/rules/rules.h"

namespace tammar::internal {

PlanPtr DropDerivedKeys(const PlanPtr& root) {
  return TransformUp(root, [](const PlanPtr& plan, bool /*input_is_shared*/) {
    const auto* node = plan->as<AggregateNode>();
    if (node == nullptr || node->keys.size() < 2) return plan;
    Replacements bare;
    for (const auto& [name, key] : node->keys) {
      const Type& type = plan->schema->TypeOf(name);
      const bool determines_value = !EqualValuesMayDiffer(type) && !type.is(TypeId::kUnknown);
      if (key->is(Expr::Kind::kColumn) && determines_value) bare[key->name] = ColumnRef(name);
    }
    const auto is_derived = [&](const NamedExpr& key) {
      const auto is_bare = [&](const std::string& name) { return bare.contains(name); };
      return !key.expr->is(Expr::Kind::kColumn) && !IsVolatile(key.expr) &&
             std::ranges::all_of(ColumnsOf(key.expr), is_bare);
    };
    if (bare.empty() || std::ranges::none_of(node->keys, is_derived)) return plan;
    AggregateNode fewer{{}, node->aggregates};
    std::vector<NamedExpr> columns = ColumnRefs(plan->schema->names());
    for (size_t k = 0; k < node->keys.size(); ++k) {
      if (is_derived(node->keys[k])) {
        columns[k].expr = Substitute(node->keys[k].expr, bare);
      } else {
        fewer.keys.push_back(node->keys[k]);
      }
    }
    return Projected(Replan(std::move(fewer), plan->inputs), std::move(columns));
  });
}

}  // namespace tammar::internal

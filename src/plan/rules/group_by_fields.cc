// Groups by the fields of a struct, which hash and compare faster than the struct as a whole.
//
//   Aggregate count(*) by s   =>   Aggregate count(*), any_value(s) AS s by s IS NULL, s.a, s.b
#include "expr/evaluator.h"
#include "expr/nested.h"
#include "plan/ranges.h"
#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

// Two structs are in one group if both or neither are null, and each field is in one group.
void AddFieldKeys(const ExprPtr& value, const Type& type, std::vector<NamedExpr>& keys) {
  const std::optional<std::vector<Field>> fields = StructFields(type);
  keys.push_back({PrivateName("field"), fields ? Call("is_null", {value}) : value});
  for (size_t i = 0; fields && i < fields->size(); ++i) {
    const ExprPtr field =
        Call("struct_extract_at", {value, BigintConstant(static_cast<int64_t>(i) + 1)});
    AddFieldKeys(field, (*fields)[i].type, keys);
  }
}

}  // namespace

PlanPtr GroupByFields(const PlanPtr& root) {
  return TransformUp(root, [](const PlanPtr& plan, bool /*input_is_shared*/) {
    const auto* node = plan->as<AggregateNode>();
    if (node == nullptr) return plan;
    AggregateNode flat{{}, node->aggregates};
    for (const auto& [name, key] : node->keys) {
      const Type& type = plan->schema->TypeOf(name);
      if (!key->is(Expr::Kind::kColumn) || !StructFields(type)) {
        flat.keys.push_back({name, key});
        continue;
      }
      AddFieldKeys(key, type, flat.keys);
      flat.aggregates.push_back({name, {"any_value", {key}}});
    }
    if (flat.aggregates.size() == node->aggregates.size()) return plan;
    return Selected(Replan(std::move(flat), plan->inputs), plan->schema->names());
  });
}

}  // namespace tammar::internal

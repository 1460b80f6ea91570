#include "sql/collations.h"

#include "ops/aggregate/aggregate.h"
#include "ops/aggregate/function.h"

namespace tammar::internal::sql {
namespace {

// Rewrites a function that orders the items of a list so that it orders them by `keys`. Returns
// null for any other function.
ExprPtr OrderedByKeys(std::string_view function, std::vector<ExprPtr> args, const ExprPtr& keys) {
  if (function.starts_with("list_") || function.starts_with("array_")) {
    function.remove_prefix(function.find('_') + 1);
  } else if (function != "grade_up") {
    return nullptr;
  }
  const ExprPtr list = std::exchange(args[0], keys);
  if (function == "reverse_sort" || function == "max") {
    args.insert(args.begin() + 1, Literal(Value::String("desc")));
  }
  ExprPtr grades = Call("list_grade_up", std::move(args));
  if (function == "grade_up") return grades;
  ExprPtr sorted = Call("list_select", {list, grades});
  if (function == "sort" || function == "reverse_sort") return sorted;
  return function == "min" || function == "max" ? Call("list_first", {sorted}) : nullptr;
}

}  // namespace

ExprPtr Collations::WithCollation(const ExprPtr& value, const std::string& collation) {
  if (collation.empty()) return value;
  ExprPtr collated = std::make_shared<const Expr>(*value);
  by_node_[collated] = collation;
  return collated;
}

std::string Collations::Of(const ExprPtr& value) const {
  const auto found = by_node_.find(value);
  return found == by_node_.end() ? "" : found->second;
}

std::string Collations::Of(std::span<const ExprPtr> values) const {
  std::string common;
  for (const ExprPtr& value : values) {
    const std::string own = Of(value);
    if (own.empty()) continue;
    if (!common.empty() && own != common) {
      Fail(Fault::kQuery, "cannot combine the collations ", common, " and ", own);
    }
    common = own;
  }
  return common;
}

ExprPtr Collations::KeyUnder(const ExprPtr& value, const std::string& collation) {
  if (collation.empty()) return value;
  return Call("collation_key", {value, Literal(Value::String(collation))});
}

ExprPtr Collations::Apply(const std::string& function, std::vector<ExprPtr> args) const {
  static const NameSet kComparing = {"=",
                                     "<>",
                                     "<",
                                     "<=",
                                     ">",
                                     ">=",
                                     "in",
                                     "like",
                                     "ilike",
                                     "contains",
                                     "instr",
                                     "strpos",
                                     "position",
                                     "glob",
                                     "starts_with",
                                     "prefix",
                                     "suffix",
                                     "ends_with",
                                     "is_distinct_from",
                                     "is_not_distinct_from",
                                     "list_contains",
                                     "list_position",
                                     "list_has",
                                     "list_indexof",
                                     "array_contains",
                                     "array_has",
                                     "array_position",
                                     "array_indexof",
                                     "array_has_any",
                                     "array_has_all",
                                     "list_has_any",
                                     "list_has_all"};
  if (function == "nullif" && args.size() == 2) {
    return Call("case", {Apply("=", args), Literal(Value()), args[0]});
  }
  if (!args.empty() && !Of(args[0]).empty()) {
    if (ExprPtr ordered = OrderedByKeys(function, args, Key(args[0]))) return ordered;
  }
  if (kComparing.contains(function)) {
    const std::string collation = Of(args);
    for (ExprPtr& arg : args) arg = KeyUnder(arg, collation);
  }
  return Call(function, std::move(args));
}

AggregateCall Collations::Apply(AggregateCall call) const {
  if (empty() || call.args.empty() || !IsAggregateFunction(call.function)) return call;
  const AggregateFunction& function = FunctionOf(call);
  if (function.compared_argument) {
    ExprPtr& compared = call.args[*function.compared_argument];
    compared = Key(compared);
  } else if (Of(call.args[0]).empty()) {
    return call;
  } else if (!function.by_key.empty()) {
    call.function = function.by_key;
    call.args.insert(call.args.begin() + 1, Key(call.args[0]));
  } else if (call.distinct) {
    Fail(Fault::kQuery, "DISTINCT with a collation is not supported in '", call.function, "'");
  }
  return call;
}

}  // namespace tammar::internal::sql

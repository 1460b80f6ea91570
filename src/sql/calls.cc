// Binds calls: decides whether a name means a macro, an aggregate, a window function or a scalar
// function. An ordinary function reaches the engine under the name that was written.
#include <algorithm>

#include "core/ascii.h"
#include "expr/aggregate_code.h"
#include "expr/evaluator.h"
#include "ops/aggregate/aggregate.h"
#include "ops/aggregate/quantiles.h"
#include "ops/window/functions.h"
#include "sql/built_in_macros.h"
#include "sql/constants.h"
#include "sql/expression_binder.h"
#include "sql/json_calls.h"
#include "sql/settings.h"

namespace tammar::internal::sql {
namespace {

bool IsSchemaOfFunctions(Scope::Path path) {
  static const NameSet kSchemas = {"main", "system", "system.main", "memory.main", "pg_catalog"};
  return kSchemas.contains(AsciiLower(PathText(path)));
}

bool IsOfAnotherDialect(const std::string& function) {
  static const NameSet kPrefixes = {"dialect_", "postgres_", "spark_", "trino_"};
  return kPrefixes.contains(function.substr(0, function.find('_') + 1));
}

// `a.f(x)` is `f(a, x)`.
ast::Expr WithReceiverFirst(ast::Expr call) {
  ast::Expr receiver{ast::Expr::Kind::kName, SpanOf(call.path)};
  receiver.path = std::exchange(call.path, {});
  call.args.insert(call.args.begin(), std::make_shared<const ast::Expr>(std::move(receiver)));
  return call;
}

// Removes the ORDER BY of a quantile. A descending order becomes negative fractions, which count
// from the greatest value. They are doubles, so that even zero has a sign.
void MoveDirectionIntoFractions(AggregateCall& call) {
  FunctionOf(call);  // Checks the number of arguments.
  const Fractions fractions(call);
  if (fractions.is_descending()) {
    Fail(Fault::kQuery, "a sorted quantile takes no negative fraction");
  }
  const bool is_descending = call.order[0].descending;
  call.order.clear();
  if (!is_descending) return;
  std::vector<ExprPtr> negated;
  for (const double fraction : fractions.values()) {
    negated.push_back(Literal(Value::Double(-fraction)));
  }
  call.args[1] = fractions.is_list() ? Call("list_value", std::move(negated)) : negated[0];
}

// Whether `value` is the same for rows that agree in `args`.
bool IsFunctionOf(const ExprPtr& value, const std::vector<ExprPtr>& args) {
  if (std::ranges::any_of(args, [&](const ExprPtr& arg) { return *arg == *value; })) return true;
  return !value->is(Expr::Kind::kColumn) &&
         std::ranges::all_of(value->args,
                             [&](const ExprPtr& arg) { return IsFunctionOf(arg, args); });
}

}  // namespace

bool IsScalarFunction(const std::string& name) {
  static const std::vector<std::string> kNames = FunctionNames();
  return std::ranges::binary_search(kNames, name);
}

ExprPtr ExpressionBinder::BindCall(const ast::Expr& call) {
  const Catalog& catalog = env_.catalog();
  if (!catalog.macros.empty() && !call.is_syntax) {
    ast::Names path = call.path;
    path.push_back({call.text});
    const auto* macro = catalog.Find(catalog.macros, path);
    if (macro != nullptr) return BindMacro(macro->definition, call);
  }
  if (!call.path.empty() && !IsSchemaOfFunctions(call.path)) {
    return BindCall(WithReceiverFirst(call));
  }
  if (JsonCallNames().contains(call.text)) return BindJsonCall(*this, call);
  const MacroEntry* macro = BuiltInMacro(call.text);
  if (macro != nullptr && !IsAggregate(call)) return BindMacro(*macro, call);
  if (call.clauses && call.clauses->window) return BindWindow(call);
  if (IsAggregate(call)) return BindAggregate(call);
  if (IsWindowFunction(call.text)) {
    env_.Fail(call.span, "the window function '", call.text, "' needs OVER");
  }
  if (catalog.functions.contains(call.text) && !call.clauses) {
    return UserCall(catalog.functions.at(call.text), BindAll(call.args));
  }
  if (call.clauses) {
    if (!IsScalarFunction(call.text)) FailUnknownFunction(call, "aggregate function");
    env_.Fail(call.span, "DISTINCT, FILTER, ORDER BY and IGNORE NULLS need an aggregate function, ",
              "which '", call.text, "' is not");
  }
  return BindFunction(call);
}

ExprPtr ExpressionBinder::BindFunction(const ast::Expr& call) {
  if (call.text == "struct_pack" || call.text == "union_value") {
    return Apply(call.text, BindFields(call, 0));
  }
  if (call.text == "struct_insert" || call.text == "struct_update") {
    return Apply(call.text, BindFields(call, 1));
  }
  if (ExprPtr value = BindSessionFunction(call)) return value;
  CheckFunction(call);
  const std::vector<ExprPtr> args = BindAll(call.args);
  if (call.text == "dialect_witness" && args.size() == 1) {
    const Type type = TypeIfKnown(args[0]);
    if (!type.is(TypeId::kUnknown)) return CastTo(Literal(Value()), type);
  }
  if (env_.catalog().time_zone.value_or("UTC") != "UTC" && IsOfAnotherDialect(call.text)) {
    env_.Fail(call.span, "the other dialects need UTC as the session's time zone");
  }
  return Apply(call.text, args);
}

// Binds the functions that read the session's state, such as its time zone. Returns null for any
// other.
ExprPtr ExpressionBinder::BindSessionFunction(const ast::Expr& call) {
  const Catalog& catalog = env_.catalog();
  constexpr size_t kTimestampParts = 6;
  if (catalog.time_zone && (call.text == "make_timestamptz" || call.text == "age")) {
    std::vector<ExprPtr> args = BindAll(call.args);
    if (call.text == "age" && args.size() == 1 && !TypeIfKnown(args[0]).zone().empty()) {
      args.insert(args.begin(), CastTo(Apply("now", {}), TypeId::kDate));
    } else if (call.text == "make_timestamptz" && args.size() == kTimestampParts) {
      args.push_back(TextLiteral(*catalog.time_zone));
    }
    return Apply(call.text, std::move(args));
  }
  if (call.args.empty()) {
    if (call.text == "current_schema") return TextLiteral(catalog.CurrentSchemaName());
    if (call.text == "_current_database") return TextLiteral(catalog.CurrentDatabase());
    static const std::map<std::string, TypeId> kLocalClocks = {
        {"current_date", TypeId::kDate},
        {"today", TypeId::kDate},
        {"current_localtime", TypeId::kTime},
        {"current_localtimestamp", TypeId::kTimestamp}};
    const auto clock = kLocalClocks.find(call.text);
    if (clock == kLocalClocks.end() || !catalog.time_zone) return nullptr;
    return CastTo(Apply("now", {}), clock->second);
  }
  if (call.args.size() != 1 || (call.text != "getvariable" && call.text != "current_setting")) {
    return nullptr;
  }
  const std::string name = AsciiLower(TextConstant(env_, *call.args[0]));
  if (call.text == "current_setting") return SettingValue(env_, name);
  if (!env_.has_all_rights()) env_.Fail(call.span, "a client of a server cannot read a variable");
  const auto variable = catalog.variables.find(name);
  return variable == catalog.variables.end() ? Literal(Value()) : variable->second;
}

// Binds the arguments of struct_pack and its kin. From `first` on, each becomes a name and a value.
std::vector<ExprPtr> ExpressionBinder::BindFields(const ast::Expr& call, size_t first) {
  std::vector<ExprPtr> args;
  for (size_t i = 0; i < call.args.size(); ++i) {
    const ast::Expr& arg = *call.args[i];
    if (i < first) {
      args.push_back(Bind(arg));
    } else if (arg.is(ast::Expr::Kind::kUnpack)) {
      for (const auto& [name, value] : BindUnpack(arg)) {
        args.push_back(TextLiteral(name));
        args.push_back(value);
      }
    } else if (arg.is(ast::Expr::Kind::kNamed) || arg.is(ast::Expr::Kind::kName)) {
      args.push_back(TextLiteral(arg.path.empty() ? arg.text : arg.path.back().text));
      args.push_back(Bind(arg));
    } else {
      env_.Fail(arg.span, "a struct's field needs a name");
    }
  }
  return args;
}

bool ExpressionBinder::IsAggregate(const ast::Expr& call) const {
  if (call.clauses && call.clauses->within_group) return true;
  return IsAggregateFunction(call.text) || env_.catalog().aggregates.contains(call.text);
}

ExprPtr ExpressionBinder::BindAggregate(const ast::Expr& call) {
  return AggregateRef(BindAggregateCall(call));
}

AggregateCall ExpressionBinder::BindAggregateCall(const ast::Expr& node) {
  AggregateCall call{node.text, BindAll(node.args)};
  if (node.clauses) {
    const ast::CallClauses& clauses = *node.clauses;
    if (clauses.ignore_nulls && !clauses.window) {
      env_.Fail(node.span, "IGNORE NULLS and RESPECT NULLS need OVER");
    }
    if (clauses.distinct && call.args.empty()) env_.Fail(node.span, "DISTINCT needs a value");
    call.distinct = clauses.distinct;
    call.order = BindOrder(clauses.order);
    for (const SortKey& key : call.order) {
      if (!call.distinct || clauses.window || IsFunctionOf(key.expr, call.args)) continue;
      env_.Fail(node.span, "with DISTINCT, an aggregate can be ordered only by its arguments");
    }
    if (clauses.filter) {
      call.filter = Bind(*clauses.filter);
      const Type type = TypeIfKnown(call.filter);
      if (!type.is(TypeId::kBool) && !type.is(TypeId::kUnknown)) {
        call.filter = CastTo(call.filter, TypeId::kBool);
      }
    }
    if (clauses.within_group) PlaceSortedValue(node, call);
    const bool is_quantile = call.function == "quantile_cont" || call.function == "quantile_disc";
    if (is_quantile && call.order.size() == 1 && (clauses.within_group || !clauses.window)) {
      MoveDirectionIntoFractions(call);
    }
  }
  const auto user = env_.catalog().aggregates.find(call.function);
  if (user != env_.catalog().aggregates.end()) return CallOf(user->second, std::move(call));
  return statement().collations.Apply(std::move(call));
}

// The sort key of WITHIN GROUP is the first argument of the engine's function.
void ExpressionBinder::PlaceSortedValue(const ast::Expr& node, AggregateCall& call) const {
  if (call.function == "listagg" || call.function == "string_agg") return;
  const bool is_discrete = call.function == "percentile_disc";
  const bool is_percentile = is_discrete || call.function == "percentile_cont";
  if (!is_percentile && call.function != "mode") {
    env_.Refuse(node.span, Cat("WITHIN GROUP on '", call.function, "'"));
  }
  if (call.order.size() != 1 || call.args.size() != (is_percentile ? 1 : 0) || call.distinct) {
    env_.Fail(node.span, "WITHIN GROUP needs one sort key, and ",
              is_percentile ? "one fraction or list of them" : "no argument");
  }
  if (is_percentile) call.function = is_discrete ? "quantile_disc" : "quantile_cont";
  call.args.insert(call.args.begin(), call.order[0].expr);
}

void ExpressionBinder::FailUnknownFunction(const ast::Expr& call, std::string_view kind) const {
  std::vector<std::string> known = AggregateFunctionNames();
  for (const auto& [name, code] : env_.catalog().aggregates) known.push_back(name);
  if (!call.clauses || call.clauses->window) {
    std::ranges::move(WindowFunctionNames(), std::back_inserter(known));
  }
  if (!call.clauses) {
    std::ranges::move(FunctionNames(), std::back_inserter(known));
    std::ranges::copy(JsonCallNames(), std::back_inserter(known));
    std::ranges::move(BuiltInMacroNames(), std::back_inserter(known));
    for (const auto& [name, code] : env_.catalog().functions) known.push_back(name);
    for (const auto& [name, macro] : env_.catalog().macros) known.push_back(name);
  }
  // These are for the binder's own use.
  std::erase_if(known, [](const std::string& name) { return name.starts_with('_'); });
  env_.FailUnknown(call.span, kind, call.text, known);
}

}  // namespace tammar::internal::sql

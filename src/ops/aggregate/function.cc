#include "ops/aggregate/function.h"

#include <map>

#include "expr/evaluator.h"
#include "expr/print.h"
#include "ops/aggregate/aggregate.h"

namespace tammar::internal {
namespace {

const std::map<std::string_view, AggregateFunction>& Functions() {
  static const auto functions = [] {
    std::map<std::string_view, AggregateFunction> by_name;
    for (const auto family : {SumFunctions, ExtremeFunctions}) {
      for (const AggregateFunction& function : family()) {
        for (const std::string_view name : function.names) by_name.emplace(name, function);
      }
    }
    return by_name;
  }();
  return functions;
}

}  // namespace

bool IsAggregateFunction(std::string_view name) { return Functions().contains(name); }

std::vector<std::string> AggregateFunctionNames() {
  std::vector<std::string> names;
  for (const auto& entry : Functions()) names.emplace_back(entry.first);
  return names;
}

const AggregateFunction& FunctionOf(const AggregateCall& call) {
  const auto found = Functions().find(call.function);
  if (found == Functions().end()) {
    FailUnknown("aggregate function", call.function, AggregateFunctionNames());
  }
  const AggregateFunction& function = found->second;
  if (call.args.size() < function.min_args || call.args.size() > function.max_args) {
    Fail(Fault::kQuery, call.function, " takes ", function.min_args,
         function.max_args > function.min_args ? Cat(" or ", function.max_args) : "",
         function.max_args == 1 ? " argument" : " arguments", ", not ", call.args.size());
  }
  if (call.distinct && call.args.empty()) Fail(Fault::kQuery, "DISTINCT needs an argument");
  return function;
}

Value ConstantArgument(const AggregateCall& call, const ExprPtr& expr, const Type& type) {
  if (!ColumnsOf(expr).empty() || IsVolatile(expr)) {
    Fail(Fault::kQuery, "in ", ToSql(call), ", ", ToSql(expr), " must be a constant");
  }
  return EvaluateConstant(CastTo(expr, type));
}

}  // namespace tammar::internal

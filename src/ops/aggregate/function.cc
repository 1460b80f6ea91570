#include "ops/aggregate/function.h"

#include <map>

#include "expr/evaluator.h"
#include "expr/print.h"
#include "ops/aggregate/aggregate.h"
#include "ops/aggregate/user_accumulator.h"

namespace tammar::internal {
namespace {

const std::map<std::string_view, AggregateFunction>& Functions() {
  static const auto functions = [] {
    std::map<std::string_view, AggregateFunction> by_name;
    for (const auto family : {SumFunctions, ExtremeFunctions, MomentFunctions, QuantileFunctions,
                              ConcatenationFunctions, SketchFunctions}) {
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
  if (call.code) return UserFunction();
  const auto found = Functions().find(call.function);
  if (found == Functions().end()) {
    FailUnknown("aggregate function", call.function, AggregateFunctionNames());
  }
  const AggregateFunction& function = found->second;
  CheckArgumentCount(call, function.min_args, function.max_args);
  if (call.distinct && call.args.empty()) Fail(Fault::kQuery, "DISTINCT needs an argument");
  return function;
}

Column ConstantArgument(const AggregateCall& call, size_t index) {
  const ExprPtr& expr = call.args[index];
  if (!ColumnsOf(expr).empty() || IsVolatile(expr)) {
    Fail(Fault::kQuery, "in ", ToSql(call), ", ", ToSql(expr), " must be a constant");
  }
  const Batch one_row{MakeSchema({}), {}, 1};
  return Evaluator({expr}, *one_row.schema).Evaluate(one_row)[0];
}

Type FinerType(const Type& type) {
  if (type.is(TypeId::kDate)) return TypeId::kTimestamp;
  if (type.unit() >= TimeUnit::kMicro) return type;
  return type.is(TypeId::kTimestamp) ? Type::Timestamp(TimeUnit::kMicro, type.zone()) : type.id();
}

void CheckArgumentCount(const AggregateCall& call, size_t least, size_t most) {
  if (call.args.size() >= least && call.args.size() <= most) return;
  Fail(Fault::kQuery, call.function, " takes ", least,
       most == least ? "" : Cat(most == least + 1 ? " or " : " to ", most),
       most == 1 ? " argument" : " arguments", ", not ", call.args.size());
}

}  // namespace tammar::internal

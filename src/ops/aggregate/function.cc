#include "ops/aggregate/function.h"

#include <map>

#include "expr/evaluator.h"
#include "expr/print.h"
#include "ops/aggregate/aggregate.h"
#include "ops/aggregate/user_accumulator.h"

namespace tammar::internal {
namespace {

using OverloadsByName = std::map<std::string_view, std::vector<AggregateFunction>>;

const OverloadsByName& Functions() {
  static const auto functions = [] {
    OverloadsByName by_name;
    for (const auto family : {SumFunctions, ExtremeFunctions, MomentFunctions, QuantileFunctions,
                              ConcatenationFunctions, SketchFunctions, FloatTotalFunctions,
                              BitwiseFunctions, TopRowFunctions, FrequencyFunctions, BinFunctions,
                              MedianDeviationFunctions, DownsamplingFunctions}) {
      for (const AggregateFunction& function : family()) {
        for (const std::string_view name : function.names) by_name[name].push_back(function);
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
  const std::vector<AggregateFunction>& overloads = found->second;
  size_t least = SIZE_MAX;
  size_t most = 0;
  for (const AggregateFunction& overload : overloads) {
    least = std::min(least, overload.min_args);
    most = std::max(most, overload.max_args);
  }
  CheckArgumentCount(call, least, most);
  if (call.distinct && call.args.empty()) Fail(Fault::kQuery, "DISTINCT needs an argument");
  return *std::ranges::find_if(overloads, [&](const AggregateFunction& overload) {
    return call.args.size() >= overload.min_args && call.args.size() <= overload.max_args &&
           (overload.suits == nullptr || overload.suits(call));
  });
}

Column ConstantArgument(const AggregateCall& call, size_t index) {
  const ExprPtr& expr = call.args[index];
  if (!ColumnsOf(expr).empty() || IsVolatile(expr)) {
    Fail(Fault::kQuery, "in ", ToSql(call), ", ", ToSql(expr), " must be a constant");
  }
  const Batch one_row{MakeSchema({}), {}, 1};
  return Evaluator({expr}, *one_row.schema).Evaluate(one_row)[0];
}

size_t ConstantCount(const AggregateCall& call, size_t index, size_t least) {
  const Column given = ConstantArgument(call, index);
  const bool is_integer = given.type().is_integer() && given.IsValid(0);
  const Int128 count = is_integer ? Value::At(given, 0).integer() : -1;
  if (count < static_cast<Int128>(least)) {
    Fail(Fault::kQuery, "in ", ToSql(call), ", ", ToSql(call.args[index]),
         " must be an integer of at least ", least);
  }
  return static_cast<size_t>(std::min<Int128>(count, INT64_MAX));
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

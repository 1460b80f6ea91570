#include "expr/specialize.h"

#include "expr/evaluation_context.h"

namespace tammar::internal {
namespace {

// What would be a query error for a constant is a data error when the value comes from a row.
NodePtr BindForRows(const Overload& bind, const Nodes& args) {
  try {
    if (NodePtr node = bind(args)) return node;
  } catch (const Error& error) {
    Fail(error.fault() == Fault::kQuery ? Fault::kData : error.fault(), error.what());
  }
  Fail(Fault::kData, "an argument's value does not suit the types of the others");
}

}  // namespace

NodePtr Specialize(const Type& type, const Nodes& args, size_t position, Overload bind) {
  if (args[position]->is_constant()) {
    return args[position]->constant.IsValid(0) ? bind(args) : ConstantNode(Value::Null(type));
  }
  Nodes inputs;
  for (const NodePtr& arg : args) {
    inputs.push_back(arg->is_constant() ? arg : InputNode(inputs.size(), arg->type));
  }
  const auto kernel = [=, bind = std::move(bind)](Args columns) {
    const Column& parameter = columns[position];
    std::map<Value, std::vector<uint32_t>> groups;
    std::vector<uint32_t> nulls;
    for (uint32_t row = 0; row < parameter.size(); ++row) {
      if (parameter.IsValid(row)) {
        groups[Value::At(parameter, row)].push_back(row);
      } else {
        nulls.push_back(row);
      }
    }
    std::vector<ResultSubset> subsets = {{Indices::Copy(nulls), Column::Nulls(type, nulls.size())}};
    Nodes fixed = inputs;
    for (const auto& [value, members] : groups) {
      fixed[position] = ConstantNode(value);
      const NodePtr root = CastNode(BindForRows(bind, fixed), type);
      EvaluationContext all(columns, parameter.size(), EvaluationContext::AssignSlots({root}));
      const IndicesPtr rows = Indices::Copy(members);
      subsets.push_back({rows, EvaluationContext(all, rows).Evaluate(*root)});
    }
    return Assemble(type, parameter.size(), subsets);
  };
  return KernelNode(type, args, kernel, Effect::kMayFail);
}

}  // namespace tammar::internal

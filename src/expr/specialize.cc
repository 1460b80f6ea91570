#include "expr/specialize.h"

#include "expr/frame.h"

namespace tammar::internal {
namespace {

// The rows are at fault for what would be a mistake in the query if it were a constant.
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
      (parameter.IsValid(row) ? groups[Value::At(parameter, row)] : nulls).push_back(row);
    }
    std::vector<Piece> pieces = {{Indices::Copy(nulls), Column::Nulls(type, nulls.size())}};
    Nodes fixed = inputs;
    for (const auto& [value, members] : groups) {
      fixed[position] = ConstantNode(value);
      const NodePtr root = CastNode(BindForRows(bind, fixed), type);
      EvaluationFrame all(columns, parameter.size(), EvaluationFrame::AssignSlots({root}));
      const IndicesPtr rows = Indices::Copy(members);
      pieces.push_back({rows, EvaluationFrame(all, rows).Evaluate(*root)});
    }
    return Assemble(type, parameter.size(), pieces);
  };
  return KernelNode(type, args, kernel, Effect::kMayFail);
}

}  // namespace tammar::internal

#include "expr/lambda.h"

#include "expr/evaluation_context.h"

namespace tammar::internal {

BoundLambda::BoundLambda(size_t parameters, NodePtr body, Nodes captures)
    : parameters_(parameters),
      body_(std::move(body)),
      captures_(std::move(captures)),
      slots_(EvaluationContext::AssignSlots({body_})) {}

BoundLambda BoundLambda::WithResultType(const Type& type) const {
  // A cast adds no shared node, so the slots stay as they are.
  BoundLambda cast = *this;
  cast.body_ = CastNode(body_, type);
  return cast;
}

NodePtr BoundLambda::Call(const Type& type, Nodes args, Kernel kernel, Effect effect) const {
  const bool can_fail = body_->can_fail || effect == Effect::kMayFail;
  if (can_fail) effect = Effect::kMayFail;
  if (body_->is_volatile) effect = Effect::kVolatile;
  args.insert(args.end(), captures_.begin(), captures_.end());
  NodePtr call = KernelNode(type, std::move(args), std::move(kernel), effect);
  if (call->is_volatile) call->can_fail |= can_fail;
  return call;
}

Column BoundLambda::Evaluate(Args values, Args captured, const IndicesPtr& parent_rows) const {
  const Args used = values.first(parameters_);
  std::vector<Column> inputs(used.begin(), used.end());
  for (const Column& column : captured) inputs.push_back(column.Select(parent_rows));
  return EvaluationContext(inputs, parent_rows->size(), slots_).Evaluate(*body_);
}

}  // namespace tammar::internal

#include "expr/node.h"

#include "expr/evaluation_context.h"

namespace tammar::internal {
namespace {

NodePtr MakeNode(Node::Kind kind, const Type& type) {
  auto node = std::make_shared<Node>();
  node->kind = kind;
  node->type = type;
  return node;
}

NodePtr ConstantOf(const Column& row) {
  NodePtr node = MakeNode(Node::Kind::kConstant, row.type());
  node->constant = row.is_constant() ? row : Column::Constant(row.Flat(), 1);
  return node;
}

NodePtr WithArguments(NodePtr node, Nodes args) {
  bool is_constant = !node->is_volatile;
  for (const NodePtr& arg : args) {
    is_constant &= arg->is_constant();
    node->can_fail |= arg->can_fail;
    node->is_volatile |= arg->is_volatile;
    node->is_costly |= arg->is_costly || arg->type.layout() >= Layout::kString;
    if (arg->input != Node::kNoInput && arg->input != node->input) {
      node->input = node->input == Node::kNoInput ? arg->input : Node::kManyInputs;
    }
  }
  node->args = std::move(args);
  if (!is_constant) return node;
  try {
    return ConstantOf(EvaluationContext({}, 1, 0).Evaluate(*node));
  } catch (const Error& error) {
    // The error must be raised only if a row reaches this node, so the node stays unfolded.
    if (error.fault() != Fault::kData) throw;
    node->can_fail = true;
    return node;
  }
}

}  // namespace

NodePtr InputNode(size_t index, const Type& type) {
  NodePtr node = MakeNode(Node::Kind::kInput, type);
  node->input = static_cast<int>(index);
  return node;
}

NodePtr ConstantNode(const Value& value) { return ConstantOf(value.Repeat(1)); }

NodePtr OpaqueNode(const Type& type) {
  NodePtr node = MakeNode(Node::Kind::kOpaque, type);
  node->input = Node::kManyInputs;
  return node;
}

NodePtr KernelNode(const Type& type, Nodes args, Kernel kernel, Effect effect) {
  NodePtr node = MakeNode(Node::Kind::kKernel, type);
  node->kernel = std::move(kernel);
  node->can_fail = effect == Effect::kMayFail;
  node->is_volatile = effect == Effect::kVolatile;
  return WithArguments(std::move(node), std::move(args));
}

NodePtr ControlNode(Node::Kind kind, const Type& type, Nodes args) {
  return WithArguments(MakeNode(kind, type), std::move(args));
}

NodePtr DerivedNode(const NodePtr& source, NodePtr (*derive)(const NodePtr&)) {
  for (const auto& [function, known] : source->derived) {
    if (function != derive) continue;
    if (NodePtr node = known.lock()) return node;
  }
  std::erase_if(source->derived, [](const auto& entry) { return entry.second.expired(); });
  NodePtr node = derive(source);
  source->derived.emplace_back(derive, node);
  return node;
}

NodePtr CastNode(const NodePtr& value, const Type& to, CastMode mode) {
  if (value->type == to) return value;
  CheckCastExists(value->type, to);
  const bool may_fail = mode != CastMode::kTry && !CastAlwaysSucceeds(value->type, to);
  // A long IN list is bound many times as it is planned, and this spares each item a kernel.
  if (!may_fail && mode != CastMode::kTry && value->is_literal && value->type.is_integer() &&
      to.is_integer() && value->constant.IsValid(0)) {
    return ConstantNode(Value::Integer(to, value->value().integer()));
  }
  return KernelNode(
      to, {value}, [to, mode](Args args) { return Cast(args[0], to, mode); },
      may_fail ? Effect::kMayFail : Effect::kNone);
}

}  // namespace tammar::internal

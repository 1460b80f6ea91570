// AND, OR and NOT, tests for null, CASE and COALESCE.
#include "expr/registry.h"

namespace tammar::internal {
namespace {

using Kind = Node::Kind;

NodePtr BindConnective(Kind kind, const Nodes& args) {
  // Neighbours that read the same column form a group, which can be computed by dictionary entry.
  std::vector<Nodes> groups;
  for (const NodePtr& arg : args) {
    NodePtr condition = AsCondition(arg);
    if (!condition) return nullptr;
    if (groups.empty() || condition->input < 0 || condition->input != groups.back()[0]->input) {
      groups.emplace_back();
    }
    groups.back().push_back(std::move(condition));
  }
  const auto connect = [&](Nodes operands) {
    return operands.size() == 1 ? operands[0]
                                : ControlNode(kind, TypeId::kBool, std::move(operands));
  };
  Nodes operands;
  for (Nodes& group : groups) operands.push_back(connect(std::move(group)));
  return connect(std::move(operands));
}

Column Negate(Args args) {
  const Column flat(args[0].Flat());
  auto out = MakeResult(TypeId::kBool, {&flat, 1});
  const auto* values = flat.vector()->values<uint8_t>();
  auto* results = out->mutable_values<uint8_t>();
  for (size_t i = 0, size = flat.size(); i < size; ++i) results[i] = values[i] ^ 1;
  return Column(std::move(out));
}

Column IsNotNull(Args args) {
  const VectorPtr nulls = MakeResult(TypeId::kBool, args);
  if (nulls->validity() == nullptr) return Value::Bool(true).Repeat(nulls->size());
  return Column(Vector::Borrow(TypeId::kBool, nulls->size(), nulls->validity(), nullptr, nulls));
}

NodePtr BindCase(const Nodes& args) {
  if (args.size() % 2 == 0) return nullptr;
  Nodes values = {args.back()};
  for (size_t i = 1; i < args.size(); i += 2) values.push_back(args[i]);
  const std::optional<Type> type = UnifiedType(values);
  if (!type) return nullptr;
  Nodes operands;
  for (size_t i = 0; i < args.size(); ++i) {
    const bool is_condition = i % 2 == 0 && i + 1 < args.size();
    operands.push_back(is_condition ? AsCondition(args[i]) : CastNode(args[i], *type));
    if (!operands.back()) return nullptr;
  }
  return ControlNode(Kind::kCase, *type, std::move(operands));
}

NodePtr BindCoalesce(const Nodes& args) {
  const std::optional<Type> type = UnifiedType(args);
  return type ? ControlNode(Kind::kCoalesce, *type, CastAll(args, *type)) : nullptr;
}

}  // namespace

void AddLogic(Registry& registry) {
  constexpr size_t kAny = Registry::kAnyCount;
  registry.Add("and", 1, kAny, [](const Nodes& args) { return BindConnective(Kind::kAnd, args); });
  registry.Add("or", 1, kAny, [](const Nodes& args) { return BindConnective(Kind::kOr, args); });
  registry.Add("not", 1, 1, [](const Nodes& args) {
    const NodePtr condition = AsCondition(args[0]);
    return condition ? KernelNode(TypeId::kBool, {condition}, Negate) : nullptr;
  });
  registry.Declare("not", {.strictness = ScalarProperties::Strictness::kAll});
  registry.Add("is_not_null", 1, 1,
               [](const Nodes& args) { return KernelNode(TypeId::kBool, args, IsNotNull); });
  registry.Add("is_null", 1, 1,
               [](const Nodes& args) { return CallNode("not", {CallNode("is_not_null", args)}); });
  registry.Add("case", 1, kAny, BindCase);
  registry.Add("if", 3, 3, BindCase);
  registry.Add("coalesce", 1, kAny, BindCoalesce);
  registry.Add("ifnull", 2, 2, BindCoalesce);
  registry.Declare("coalesce ifnull", {.preserves_cardinality = true});
  registry.Add("try", 1, 1,
               [](const Nodes& args) { return ControlNode(Kind::kTry, args[0]->type, args); });
  registry.AddRows(
      "error", {TypeId::kString}, TypeId::kNull,
      [](std::string_view message) -> bool { Fail(Fault::kData, message); }, Effect::kMayFail);
  registry.Add("typeof", 1, 1, [](const Nodes& args) {
    return ConstantNode(Value::String(args[0]->type.ToString()));
  });
  registry.Add("nullif", 2, 2, [](const Nodes& args) {
    const Type& type = args[0]->type;
    return ControlNode(Kind::kCase, type,
                       {CallNode("=", args), ConstantNode(Value::Null(type)), args[0]});
  });
}

}  // namespace tammar::internal
